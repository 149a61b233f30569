import assert from "node:assert/strict";
import { copyProject, serverWith } from "../support/project-copy.ts";

Deno.test("the official Inspector's CLI lists and calls, by way of deno task inspect", async () => {
  using project = copyProject();
  project.write("src/mcp/server.ts", serverWith('open("hello", () => "Hello!")'));
  const inspect = async (...args) => {
    const { code, stdout, stderr } = await project.task("inspect", "--cli", "--method", ...args);
    assert.equal(code, 0, stderr);
    return JSON.parse(stdout);
  };
  assert.deepEqual((await inspect("tools/list")).tools.map(({ name }) => name), ["hello"]);
  assert.equal((await inspect("tools/call", "--tool-name", "hello")).content[0].text, "Hello!");
});
