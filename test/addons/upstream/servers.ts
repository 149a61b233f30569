import { fileURLToPath } from "node:url";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { McpError } from "@modelcontextprotocol/sdk/types.js";
import { startHttp } from "../../support/process.ts";

export function startRelay(env, options) {
  const main = fileURLToPath(new URL("relay-server.ts", import.meta.url));
  return startHttp({ main, env, ...options });
}

export async function toolNames({ client }) {
  return (await client.listTools(undefined, { cacheMode: "bypass" })).tools.map(({ name }) => name);
}

export const entry = (name, more) => ({
  name,
  description: name,
  inputSchema: { type: "object" },
  ...more,
});

export const text = (text) => ({ content: [{ type: "text", text }] });

/** Serves `handle` on a free port. Disposing of it cuts every connection, as a crash would. */
export function listen(handle, port = 0) {
  const stop = new AbortController();
  const options = { hostname: "127.0.0.1", port, signal: stop.signal, onListen() {} };
  const server = Deno.serve(
    { ...options, onError: () => new Response("", { status: 502 }) },
    async (request) => {
      const response = await handle(request, stop.signal);
      const body = response.body?.pipeThrough(new TransformStream(), { signal: stop.signal });
      return new Response(body, response);
    },
  );
  return {
    port: server.addr.port,
    url: `http://127.0.0.1:${server.addr.port}/mcp`,
    [Symbol.asyncDispose]: () => (stop.abort(), server.finished),
  };
}

/** A load balancer, whose address is known before the servers behind it start. */
export function balancer() {
  const self = listen(async (request, signal) => {
    const { method, headers } = request;
    const body = method === "POST" ? await request.text() : undefined;
    return await fetch(self.target, { method, headers, body, signal });
  });
  return self;
}

/** A 2025 server on the SDK's v1, with sessions. `methods` has a handler for each method. */
export function oldServer(methods, port) {
  const sessions = new Map();
  const capabilities = { tools: { listChanged: true }, prompts: {}, resources: {} };
  const self = listen(async (request) => {
    self.headers.push(request.headers);
    const id = request.headers.get("mcp-session-id");
    if (id && !sessions.has(id)) return new Response("No such session", { status: 404 });
    if (id) return await sessions.get(id).transport.handleRequest(request);
    const server = new Server({ name: "old", version: "0" }, { capabilities });
    server.fallbackRequestHandler = async ({ method, params }, extra) => {
      if (!methods[method]) throw new McpError(-32601, "Method not found");
      return await methods[method](params ?? {}, extra);
    };
    await server.connect(
      new WebStandardStreamableHTTPServerTransport({
        sessionIdGenerator: () => crypto.randomUUID(),
        onsessioninitialized: (id) => void sessions.set(id, server),
        onsessionclosed: (id) => void sessions.delete(id),
      }),
    );
    return await server.transport.handleRequest(request);
  }, port);
  return Object.assign(self, {
    sessions,
    /** The headers of every request so far. */
    headers: [],
    announce: () => Promise.all([...sessions.values()].map((one) => one.sendToolListChanged())),
  });
}
