import * as v2 from "@modelcontextprotocol/client";
import { StdioClientTransport as StdioV2 } from "@modelcontextprotocol/client/stdio";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as StdioV1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as HttpV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import * as v1 from "@modelcontextprotocol/sdk/types.js";
import { launchOptions, startHttp, tempDir } from "./process.ts";

export const ERAS = ["2025", "2026"];
/** Each era on each transport. */
export const BINDINGS = ERAS.flatMap((era) =>
  ["stdio", "http"].map((transport) => ({ era, transport }))
);

const V1_REQUESTS = {
  "elicitation/create": v1.ElicitRequestSchema,
  "sampling/createMessage": v1.CreateMessageRequestSchema,
  "roots/list": v1.ListRootsRequestSchema,
};

/**
 * The SDK's v1 client (2025) or v2 client (2026), connected to a `url` or launching a process.
 * `stdio` is a host's whole entry for the server, in place of `launch`.
 * `handlers` answers the server's requests, by method. Notifications gather in `notices`.
 */
export async function openClient(
  { era, url, token, launch, stdio, reconnectionOptions, capabilities = {}, handlers = {} },
) {
  const info = { name: "test", version: "0" };
  const isOld = era === "2025";
  const client = isOld
    ? new ClientV1(info, { capabilities })
    : new v2.Client(info, { capabilities, versionNegotiation: { mode: { pin: "2026-07-28" } } });
  for (const [method, handler] of Object.entries(handlers)) {
    client.setRequestHandler(isOld ? V1_REQUESTS[method] : method, ({ params }) => handler(params));
  }
  const notices = [];
  client.fallbackNotificationHandler = (notice) => Promise.resolve(void notices.push(notice));
  const requestInit = { headers: token ? { authorization: `Bearer ${token}` } : {} };
  await client.connect(
    url
      ? new (isOld ? HttpV1 : v2.StreamableHTTPClientTransport)(new URL(url), {
        requestInit,
        reconnectionOptions,
      })
      : new (isOld ? StdioV1 : StdioV2)({ ...stdio ?? launchOptions(launch), stderr: "ignore" }),
  );
  return {
    client,
    notices,
    /** Calls a tool. `text` is all the text of its result. */
    async call(name, args = {}, { _meta, ...options } = {}) {
      const params = { name, arguments: args, _meta };
      const result = await client.callTool(params, ...isOld ? [undefined, options] : [options]);
      return { ...result, text: result.content.flatMap(({ text }) => text ?? []).join("\n") };
    },
    subscribe: (uri) =>
      isOld
        ? client.subscribeResource({ uri })
        : client.listen({ resourceSubscriptions: [uri], toolsListChanged: true }),
    [Symbol.asyncDispose]: () => client.close(),
  };
}

/** Starts a real process, and connects to it by one of the `BINDINGS`. */
export async function openBinding({ era, transport, capabilities, handlers, ...launch }) {
  await using stack = new AsyncDisposableStack();
  launch.dir ??= stack.use(tempDir()).path;
  const server = transport === "http" ? stack.use(await startHttp(launch)) : undefined;
  const mcp = stack.use(
    await openClient({ era, url: server?.url, launch, capabilities, handlers }),
  );
  const owned = stack.move();
  return { ...mcp, server, dir: launch.dir, [Symbol.asyncDispose]: () => owned.disposeAsync() };
}
