import assert from "node:assert/strict";
import { connect } from "../../../src/kit/testing.ts";
import { languageSnippet } from "../../../src/mcp/prompts/language-snippet.ts";

Deno.test("language-snippet completes the language, and asks for the goal in it", async () => {
  await using mcp = await connect([languageSnippet]);
  const { completion } = await mcp.client.complete({
    ref: { type: "ref/prompt", name: "language-snippet" },
    argument: { name: "language", value: "ja" },
  });
  assert.deepEqual(completion.values, ["Java", "JavaScript"]);
  const { messages } = await mcp.prompt("language-snippet", { language: "Go", goal: "sort" });
  assert.match(messages[0].content.text, /Go snippet .*: sort$/);
});
