import assert from "node:assert/strict";
import { connect } from "../../../src/kit/testing.ts";
import { greeting } from "../../../src/mcp/resources/greeting.ts";

Deno.test("greeting greets the name in the URI", async () => {
  await using mcp = await connect([greeting]);
  assert.equal(await mcp.read("greetings://Zo%C3%AB"), "Hello, Zoë!");
});
