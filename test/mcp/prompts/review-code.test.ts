import assert from "node:assert/strict";
import { connect } from "../../../src/kit/testing.ts";
import { reviewCode } from "../../../src/mcp/prompts/review-code.ts";

Deno.test("review-code puts the code after the request", async () => {
  await using mcp = await connect([reviewCode]);
  const { messages } = await mcp.prompt("review-code", { code: "x = 1" });
  assert.match(messages[0].content.text, /^Review .*\n\nx = 1$/);
});
