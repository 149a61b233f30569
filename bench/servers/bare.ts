// The limit: parse, add, reply. It is no MCP server.
import { listen, toResult } from "./workload.ts";

const headers = { "content-type": "application/json" };

listen(async (request) => {
  const { id, params: { arguments: { a, b } = { a: 0, b: 0 } } } = await request.json();
  return new Response(JSON.stringify({ jsonrpc: "2.0", id, result: toResult({ sum: a + b }) }), {
    headers,
  });
});
