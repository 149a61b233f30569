import assert from "node:assert/strict";
import { startHttp } from "../../support/process.ts";
import { until } from "../../support/wait.ts";
import { META_2026, post2026 } from "../../support/wire.ts";

Deno.test("a reader that stalls loses notices, but not its reply", async () => {
  await using server = await startHttp();
  const _meta = { ...META_2026, progressToken: 1 };
  const params = { name: "chatter", arguments: { times: 80, size: 1_000_000, ms: 1 }, _meta };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params });
  const socket = await Deno.connect({ hostname: "127.0.0.1", port: server.port });
  await socket.write(new TextEncoder().encode([
    "POST /mcp HTTP/1.1",
    "Host: localhost",
    "Connection: close",
    "Content-Type: application/json",
    "Accept: text/event-stream",
    "MCP-Protocol-Version: 2026-07-28",
    "Mcp-Method: tools/call",
    "Mcp-Name: chatter",
    `Content-Length: ${body.length}`,
    "",
    body,
  ].join("\r\n")));
  await until(() => server.log.some(({ tool }) => tool === "chatter"));
  const text = await new Response(socket.readable).text();
  assert.ok(text.length < 40_000_000, `${text.length} bytes were kept for the reader`);
  assert.match(text.slice(-1000), /"text":"done"/);
});

Deno.test("one caller's streams are bounded, and a closed one frees its place", async () => {
  await using server = await startHttp({ args: ["--max-listeners", "4"] });
  const listen = () =>
    post2026(server.url, "subscriptions/listen", { notifications: { toolsListChanged: true } });
  const [first, second, third] = [await listen(), await listen(), await listen()];
  assert.deepEqual([first.status, second.status, third.status], [200, 200, 503]);
  assert.match((await third.json()).error.message, /--max-listeners is 4/);
  await first.body.cancel();
  await until(async () => (await listen()).ok);
});
