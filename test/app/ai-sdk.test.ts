import assert from "node:assert/strict";
import { createMCPClient } from "@ai-sdk/mcp";
import { Experimental_StdioMCPTransport } from "@ai-sdk/mcp/mcp-stdio";
import { launchOptions, startHttp, tempDir } from "../support/process.ts";

async function tryOut(transport) {
  const client = await createMCPClient({ transport });
  try {
    const tools = await client.tools();
    const call = (name, args) => tools[name].execute(args, { toolCallId: "1", messages: [] });
    assert.equal((await call("echo", { text: "héllo" })).content[0].text, "héllo");
    assert.equal((await call("job", { sleepMs: 10 })).content[0].text, "job 1");
    assert.match((await call("confirm", {})).content[0].text, /Give the user this link/);
    assert.equal((await client.readResource({ uri: "counts://first" })).contents[0].text, "1");
  } finally {
    await client.close();
  }
}

Deno.test("the Vercel AI SDK's client works over HTTP, with a token", async () => {
  const token = crypto.randomUUID();
  await using server = await startHttp({ env: { MCP_HTTP_BEARER_TOKEN: token } });
  await tryOut({ type: "http", url: server.url, headers: { authorization: `Bearer ${token}` } });
});

Deno.test("the Vercel AI SDK's client works over stdio", async () => {
  using dir = tempDir();
  const launch = launchOptions({ dir: dir.path });
  await tryOut(new Experimental_StdioMCPTransport({ ...launch, stderr: "ignore" }));
});
