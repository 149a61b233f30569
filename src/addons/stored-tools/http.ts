import {
  type ApiReply,
  apiResult,
  callApi,
  type Context,
  exactJson,
  extendTrail,
  isObject,
  parseExactly,
  pathSegment,
  ToolError,
  TRAIL,
  trailOf,
} from "../../kit/mod.ts";
import type { Args } from "./options.ts";
import type { HttpRow } from "./row.ts";

const PLACEHOLDER = /\{([^{}]*)\}/g;
const MAX_ERROR_CHARS = 2000;
/** The requests by which an MCP server comes to run a handler. */
const MCP_CALLS: unknown[] = ["tools/call", "prompts/get", "resources/read", "completion/complete"];

// The runtime has this function, but TypeScript does not declare it.
const { rawJSON } = JSON as unknown as { rawJSON(text: string): unknown };

/** What a request needs of this server. */
export interface Sender {
  ctx: Context;
  /** The values of the secrets that the row names, by variable. */
  secrets: Map<string, string>;
  serverId(): Promise<string>;
}

/** The arguments that a row's URL takes. */
export function placeholdersOf(url: string): string[] {
  return [...url.matchAll(PLACEHOLDER)].map(([, name]) => name);
}

/** Arguments that the URL does not take go in the query of a GET or DELETE, or else in the body. */
export async function callRest(
  row: HttpRow & { kind: "rest" },
  args: Args,
  sender: Sender,
): Promise<unknown> {
  const url = fillUrl(row.url, args);
  const rest = argsBeyondUrl(row, args);
  const hasBody = row.method !== "GET" && row.method !== "DELETE";
  const fixed = new Set([...url.searchParams.keys(), ...Object.keys(row.query)]);
  for (const [name, value] of Object.entries(hasBody ? {} : rest)) {
    if (fixed.has(name)) throw new ToolError(`The parameter "${name}" is fixed. Leave it out.`);
    for (const item of [value ?? []].flat()) url.searchParams.append(name, toText(item));
  }
  const reply = await send(row, url, row.method, hasBody ? rest : undefined, sender);
  const result = apiResult(reply, `reply://${row.name}`);
  if (!row.output) return result;
  const data = parseJson(reply);
  if (data === undefined) {
    throw new ToolError(`The API answered ${reply.statusLine}, with no JSON.`);
  }
  return data;
}

export async function callJsonRpc(
  row: HttpRow & { kind: "jsonrpc" },
  args: Args,
  sender: Sender,
): Promise<unknown> {
  const byPosition = row.params?.map((name) => Object.hasOwn(args, name) ? args[name] : undefined);
  const params = byPosition?.slice(0, byPosition.findLastIndex((one) => one !== undefined) + 1) ??
    argsBeyondUrl(row, args);
  const request = { jsonrpc: "2.0", id: 1, method: row.method, params };
  const reply = await send(row, fillUrl(row.url, args), "POST", request, sender);
  // In text, a long integer is written out again as it came.
  const { error, result } = Object(parseJson(reply, row.output ? String : rawJSON));
  if (error) {
    const detail = JSON.stringify(error).slice(0, MAX_ERROR_CHARS).toWellFormed();
    throw new ToolError(`The call failed: ${detail}`);
  }
  // This throws for a status from 400.
  apiResult(reply, `reply://${row.name}`);
  if (result === undefined) throw new ToolError("The reply is not JSON-RPC.");
  return row.output || typeof result === "string" ? result : JSON.stringify(result);
}

function argsBeyondUrl({ url }: HttpRow, args: Args): Args {
  const taken = placeholdersOf(url);
  return Object.fromEntries(Object.entries(args).filter(([name]) => !taken.includes(name)));
}

function fillUrl(template: string, args: Args): URL {
  return new URL(template.replace(PLACEHOLDER, (_, name: string, at: number) => {
    const encoded = encodeURIComponent(toText(args[name]).toWellFormed());
    return template.slice(0, at).includes("?") ? encoded : pathSegment(encoded, name);
  }));
}

async function send(
  row: HttpRow,
  url: URL,
  method: string,
  json: Args | undefined,
  sender: Sender,
): Promise<ApiReply> {
  const { ctx, secrets } = sender;
  const filled = (fields: HttpRow["headers"]): [string, string][] =>
    Object.entries(fields).map(([name, value]) => {
      return [name, typeof value === "string" ? value : value.prefix + secrets.get(value.secret)];
    });
  for (const [name, value] of filled(row.query)) url.searchParams.set(name, value);
  const headers = new Headers(filled(row.headers));
  if (json && !headers.has("content-type")) headers.set("content-type", "application/json");
  const body = exactJson(json && await withTrail(json, sender));
  return await callApi(ctx, url, { method, headers, body }, [...secrets.values()]);
}

/** A row may call an MCP server, even this one. As with an upstream, a second round is refused. */
async function withTrail(json: Args, { ctx, serverId }: Sender): Promise<Args> {
  const { method, params } = json;
  if (!MCP_CALLS.includes(method) || !isObject(params)) return json;
  const trail = extendTrail(trailOf(ctx.meta), await serverId());
  return { ...json, params: { ...params, _meta: { ...Object(params._meta), [TRAIL]: trail } } };
}

function parseJson({ text = "" }: ApiReply, keep?: (digits: string) => unknown): unknown {
  try {
    return parseExactly(text, keep);
  } catch {
    return undefined;
  }
}

function toText(value: unknown): string {
  return typeof value === "string" ? value : exactJson(value);
}
