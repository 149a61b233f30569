import { openApiTools } from "../../../src/addons/openapi/mod.ts";
import { connect } from "../../../src/kit/testing.ts";

/** A server on loopback that keeps the requests it gets. */
export function startApi(reply = () => Response.json({ ok: true })) {
  const requests = [];
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const { method, headers, url } = request;
    const body = new Response(await request.bytes(), { headers });
    requests.push({ method, headers, body, path: url.slice(new URL(url).origin.length) });
    return reply(request);
  });
  const url = `http://127.0.0.1:${server.addr.port}`;
  return { url, requests, [Symbol.asyncDispose]: () => server.shutdown() };
}

export function document(paths, components = {}) {
  return { openapi: "3.0.3", info: { title: "Test", version: "1" }, paths, components };
}

/** A client of the tools of `spec`, whose requests go to a server of its own. */
export async function openApi(spec, { reply, client, ...options } = {}) {
  await using stack = new AsyncDisposableStack();
  const api = stack.use(startApi(reply));
  const features = await openApiTools({ spec, baseUrl: api.url, access: "open", ...options });
  const mcp = stack.use(await connect(features, client));
  const { tools } = await mcp.client.listTools();
  const owned = stack.move();
  return {
    ...mcp,
    api,
    tools,
    names: tools.map(({ name }) => name),
    skipped: mcp.log.filter(({ reason }) => reason),
    /** Calls a tool, and gives the request that the API got. */
    async sent(name, args) {
      const { isError, text } = await mcp.call(name, args);
      if (isError) throw new Error(text);
      return api.requests.at(-1);
    },
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
}
