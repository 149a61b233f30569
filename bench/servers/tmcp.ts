import { ZodJsonSchemaAdapter } from "@tmcp/adapter-zod";
import { McpServer } from "tmcp";
import { confirmation, greet, listen, port, promptInput, tools, toResult } from "./workload.ts";

const description = "A greeting.";
const server = new McpServer({ name: "bench", version: "1.0.0", description }, {
  adapter: new ZodJsonSchemaAdapter(),
  capabilities: { tools: {}, prompts: {}, resources: {} },
});
for (const { name, description, input, output, run, reports, asks } of tools) {
  const definition = { name, description, schema: input, outputSchema: output, replayable: asks };
  server.tool(definition, async (args) => {
    if (asks) await server.elicitation("Add them?", confirmation);
    if (reports) server.progress(1, 2);
    return toResult(await run(args));
  });
}
server.template({ name: "greeting", description, uri: "greetings://{name}" }, (uri, { name }) => ({
  contents: [{ uri, text: greet(name) }],
}));
server.prompt({ name: "greet", description, schema: promptInput }, ({ name }) => ({
  messages: [{ role: "user", content: { type: "text", text: greet(name) } }],
}));

if (port) {
  const transport = new (await import("@tmcp/transport-http")).HttpTransport(server, {
    path: "/mcp",
  });
  listen(async (request) =>
    await transport.respond(request) ?? new Response(null, { status: 404 })
  );
} else new (await import("@tmcp/transport-stdio")).StdioTransport(server).listen();
