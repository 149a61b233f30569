import assert from "node:assert/strict";
import { connect } from "../../../src/kit/testing.ts";
import { helloWorld } from "../../../src/mcp/resources/hello-world.ts";

Deno.test("hello-world greets the world", async () => {
  await using mcp = await connect([helloWorld]);
  assert.equal(await mcp.read("hello://world"), "Hello, world!");
});
