import {
  acceptedContent,
  createMcpHandler,
  inputRequired,
  McpServer,
  ResourceTemplate,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { confirmation, greet, listen, port, promptInput, tools, toResult } from "./workload.ts";

function build(): McpServer {
  const server = new McpServer({ name: "bench", version: "1.0.0" });
  for (const { name, description, input, output, run, reports, asks } of tools) {
    server.registerTool(
      name,
      { description, inputSchema: input, outputSchema: output },
      async (args, { mcpReq }) => {
        if (asks && !acceptedContent(mcpReq.inputResponses, "ok")?.confirm) {
          const ok = inputRequired.elicit({ message: "Add them?", requestedSchema: confirmation });
          return inputRequired({ inputRequests: { ok } });
        }
        if (reports) {
          const params = { progressToken: mcpReq._meta!.progressToken!, progress: 1, total: 2 };
          await mcpReq.notify({ method: "notifications/progress", params });
        }
        return toResult(await run(args));
      },
    );
  }
  const template = new ResourceTemplate("greetings://{name}", { list: undefined });
  server.registerResource(
    "greeting",
    template,
    {},
    (uri, { name }) => ({ contents: [{ uri: uri.href, text: greet(name) }] }),
  );
  server.registerPrompt("greet", { argsSchema: promptInput }, ({ name }) => ({
    messages: [{ role: "user", content: { type: "text", text: greet(name) } }],
  }));
  return server;
}

if (port) {
  // 2025 clients get a session, which is the SDK's faster way to serve them.
  const sessions = new Map<string, WebStandardStreamableHTTPServerTransport>();
  const modern = createMcpHandler(build);
  listen(async (request) => {
    if (request.headers.has("mcp-method")) return await modern.fetch(request);
    let transport = sessions.get(request.headers.get("mcp-session-id") ?? "");
    if (!transport) {
      const id = crypto.randomUUID();
      sessions.set(
        id,
        transport = new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: () => id }),
      );
      await build().connect(transport);
    }
    return await transport.handleRequest(request);
  });
} else (await import("@modelcontextprotocol/server/stdio")).serveStdio(build);
