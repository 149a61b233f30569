import {
  InMemoryClientRequestAdapter,
  InMemorySessionAdapter,
  McpServer,
  StreamableHttpTransport,
} from "mcp-lite";
import { z } from "zod";
import { confirmation, greet, listen, promptInput, tools, toResult } from "./workload.ts";

const server = new McpServer({
  name: "bench",
  version: "1.0.0",
  // A copy, since Zod marks its JSON Schema as a Standard Schema, which mcp-lite will not send.
  schemaAdapter: (schema) => ({ ...z.toJSONSchema(Object(schema)) }),
});
for (const { name, description, input, output, run, reports, asks } of tools) {
  server.tool(name, {
    description,
    inputSchema: input,
    outputSchema: output,
    async handler(args, ctx) {
      if (asks) await ctx.elicit({ message: "Add them?", schema: confirmation });
      if (reports) await ctx.progress?.({ progress: 1, total: 2 });
      return toResult(await run(args));
    },
  });
}
server.resource(
  "greetings://{name}",
  { name: "greeting" },
  (uri, { name }) =>
    Promise.resolve({ contents: [{ uri: uri.href, type: "text", text: greet(name) }] }),
);
server.prompt("greet", {
  arguments: promptInput,
  handler: ({ name }) => ({
    messages: [{ role: "user", content: { type: "text", text: greet(name) } }],
  }),
});

// It is fastest with no sessions, but needs them for progress and questions.
const adapters = Deno.env.get("BENCH_SESSIONS") && {
  sessionAdapter: new InMemorySessionAdapter({ maxEventBufferSize: 1024 }),
  clientRequestAdapter: new InMemoryClientRequestAdapter({ defaultTimeoutMs: 30_000 }),
};
listen(new StreamableHttpTransport(adapters || {}).bind(server));
