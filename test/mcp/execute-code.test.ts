import assert from "node:assert/strict";
import { join } from "node:path";
import { connect } from "../../src/kit/testing.ts";
import { executeCode } from "../../src/mcp/tools/execute-code.ts";
import { startStandIn, TOKEN } from "../addons/sandbox/stand-in.ts";
import { openBinding } from "../support/clients.ts";
import { ROOT, tempDir } from "../support/process.ts";

for (const [engine, token] of [["local", ""], ["remote", TOKEN]]) {
  Deno.test(`execute-code's ${engine} engine needs no more permission than the server`, async () => {
    using dir = tempDir();
    await using service = await startStandIn();
    await using mcp = await openBinding({
      era: "2025",
      transport: "http",
      main: join(ROOT, "main.ts"),
      dir: dir.path,
      denoArgs: ["-E", "-N", `-R=${ROOT},${dir.path}`, `-W=${dir.path}`],
      env: { DENO_DEPLOY_TOKEN: token, DENO_SANDBOX_ENDPOINT: service.url },
    });
    const code = "const n: number = await Promise.resolve(6); console.log(n * 7)";
    const { structuredContent } = await mcp.call("execute-code", { code });
    if (!structuredContent) await mcp.server.stop();
    assert.equal(structuredContent?.stdout, "42\n", mcp.server.stderr);
    assert.equal(service.vms.length, token ? 1 : 0);
  });
}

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
