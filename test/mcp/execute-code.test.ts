import assert from "node:assert/strict";
import { join } from "node:path";
import { connect } from "../../src/kit/testing.ts";
import { executeCode } from "../../src/mcp/tools/execute-code.ts";
import { openBinding } from "../support/clients.ts";
import { ROOT, tempDir } from "../support/process.ts";

Deno.test("execute-code works in a process that may read little and run nothing", async () => {
  using dir = tempDir();
  await using mcp = await openBinding({
    era: "2025",
    transport: "stdio",
    main: join(ROOT, "main.ts"),
    dir: dir.path,
    denoArgs: ["-E", "-N", `-R=${ROOT},${dir.path}`, `-W=${dir.path}`],
    env: { DENO_DEPLOY_TOKEN: "" },
  });
  const code = "const n: number = await Promise.resolve(6); console.log(n * 7)";
  const { stdout, exitCode } = (await mcp.call("execute-code", { code })).structuredContent;
  assert.deepEqual([stdout, exitCode], ["42\n", 0]);
});

Deno.test("execute-code names its engine, and needs its scope", async () => {
  async function descriptions(options) {
    await using mcp = await connect(executeCode, options);
    return (await mcp.client.listTools()).tools.map(({ description }) => description).join();
  }
  assert.match(await descriptions(), /engine is QuickJS/);
  assert.match(await descriptions({ settings: { DENO_DEPLOY_TOKEN: "ddo_x" } }), /engine is Deno/);
  assert.equal(await descriptions({ caller: { id: "a", scopes: ["other"] } }), "");
  assert.match(await descriptions({ caller: { id: "a", scopes: ["code:execute"] } }), /sandbox/);
});
