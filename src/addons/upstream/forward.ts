import type { Client, RequestOptions, Tool } from "@modelcontextprotocol/client";
import {
  type Context,
  extendTrail,
  isObject,
  type JsonObject,
  type RawResult,
  rawResult,
  TRAIL,
  trailOf,
} from "../../kit/mod.ts";
import { forCaller } from "./failure.ts";
import type { Link } from "./link.ts";

/** The SDK insists on a deadline of its own. The call's signal is the real one. */
const NO_TIMEOUT = 2 ** 31 - 1;

/** Sends a caller's request on. Of the caller's `_meta`, only the trace and the trail go with it. */
export async function forward<T>(
  link: Link,
  ctx: Context,
  send: (client: Client, _meta: JsonObject, options: RequestOptions) => Promise<T>,
): Promise<T> {
  const { meta, signal } = ctx;
  const { traceparent, tracestate, progressToken } = meta;
  const options: RequestOptions = { signal, timeout: NO_TIMEOUT };
  if (progressToken !== undefined) {
    options.onprogress = ({ progress, total, message }) =>
      ctx.progress(progress, total, link.withoutSecrets(message));
  }
  try {
    const reply = await link.use(({ client, ownId, upstreamId }) => {
      const trail = extendTrail(trailOf(meta), ownId, upstreamId);
      return send(client, { traceparent, tracestate, [TRAIL]: trail }, options);
    });
    return link.withoutSecrets(reply);
  } catch (error) {
    throw signal.aborted ? signal.reason : forCaller(error, link);
  }
}

/** Calls a tool. Without its `inputSchema`, the SDK looks that up if the upstream needs headers. */
export async function callTool(
  link: Link,
  { name, inputSchema }: { name: string; inputSchema?: Tool["inputSchema"] },
  args: JsonObject,
  ctx: Context,
): Promise<RawResult> {
  const toolDefinition = inputSchema && { name, inputSchema };
  const { content, structuredContent, ...rest } = await forward(
    link,
    ctx,
    (client, _meta, options) =>
      client.callTool({ name, arguments: args, _meta }, { ...options, toolDefinition }),
  );
  // 2026 allows any JSON here, but a 2025 client would reject the whole result.
  if (structuredContent !== undefined && !isObject(structuredContent) && content.length === 0) {
    content.push({ type: "text", text: JSON.stringify(structuredContent) });
  }
  return passOn(rest, {
    content: content.map((block) => link.prefix.block(block)),
    structuredContent: isObject(structuredContent) ? structuredContent : undefined,
  });
}

/** An upstream's result, without what describes the upstream or its connection. */
export function passOn({ _meta, isError, description }: JsonObject, body: JsonObject): RawResult {
  const own = Object.entries(_meta ?? {})
    .filter(([key]) => !key.startsWith("io.modelcontextprotocol/"));
  const meta = own.length > 0 ? Object.fromEntries(own) : undefined;
  return rawResult({ ...body, isError, description, _meta: meta });
}
