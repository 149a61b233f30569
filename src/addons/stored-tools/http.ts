import { audio, type Context, embedded, image, ToolError } from "../../kit/mod.ts";
import type { Args } from "./options.ts";
import type { HttpRow } from "./row.ts";

const PLACEHOLDER = /\{([^{}]*)\}/g;
const MAX_ERROR_CHARS = 2000;

// The runtime has this function, but TypeScript does not declare it.
const { rawJSON } = JSON as unknown as { rawJSON(text: string): unknown };

/** The values of the secrets that a row names, by variable. */
export type Secrets = Map<string, string>;

/** The arguments that a row's URL takes. */
export function placeholdersOf(url: string): string[] {
  return [...url.matchAll(PLACEHOLDER)].map(([, name]) => name);
}

/** Arguments that the URL does not take go in the query of a GET or DELETE, or else in the body. */
export async function callRest(
  row: HttpRow & { kind: "rest" },
  args: Args,
  secrets: Secrets,
  ctx: Context,
): Promise<unknown> {
  const url = fillUrl(row.url, args);
  const rest = argsBeyondUrl(row, args);
  const hasBody = row.method !== "GET" && row.method !== "DELETE";
  const fixed = new Set([...url.searchParams.keys(), ...Object.keys(row.query)]);
  for (const [name, value] of Object.entries(hasBody ? {} : rest)) {
    if (fixed.has(name)) throw new ToolError(`The parameter "${name}" is fixed. Leave it out.`);
    for (const item of [value ?? []].flat()) url.searchParams.append(name, toText(item));
  }
  const response = await send(row, url, row.method, hasBody ? rest : undefined, secrets, ctx);
  const [type] = (response.headers.get("content-type") ?? "").toLowerCase().split(";");
  if (response.ok && !/^$|^text\/|json|xml|yaml|urlencoded/.test(type)) {
    const bytes = await response.bytes();
    if (type.startsWith("image/")) return image(bytes, type);
    if (type.startsWith("audio/")) return audio(bytes, type);
    if (bytes.length > 0) return embedded(`reply://${row.name}`, bytes, type);
  }
  const text = response.bodyUsed ? "" : await textOf(response, secrets);
  if (!response.ok) throw httpError(response, text);
  // Without an `output`, JSON stays text, so that a long number keeps all its digits.
  return row.output ? JSON.parse(text) : text || `Done (HTTP ${response.status}).`;
}

export async function callJsonRpc(
  row: HttpRow & { kind: "jsonrpc" },
  args: Args,
  secrets: Secrets,
  ctx: Context,
): Promise<unknown> {
  const byPosition = row.params?.map((name) => Object.hasOwn(args, name) ? args[name] : undefined);
  const params = byPosition?.slice(0, byPosition.findLastIndex((one) => one !== undefined) + 1) ??
    argsBeyondUrl(row, args);
  const request = { jsonrpc: "2.0", id: 1, method: row.method, params };
  const response = await send(row, fillUrl(row.url, args), "POST", request, secrets, ctx);
  const text = await textOf(response, secrets);
  const reply = Object(parseJson(text, !row.output));
  if (reply.error) {
    throw new ToolError(
      `The call failed: ${JSON.stringify(reply.error).slice(0, MAX_ERROR_CHARS)}`,
    );
  }
  if (response.ok && "result" in reply) return row.output ? reply.result : toText(reply.result);
  throw response.ok ? new ToolError("The reply is not JSON-RPC.") : httpError(response, text);
}

function argsBeyondUrl({ url }: HttpRow, args: Args): Args {
  const taken = placeholdersOf(url);
  return Object.fromEntries(Object.entries(args).filter(([name]) => !taken.includes(name)));
}

function fillUrl(template: string, args: Args): URL {
  return new URL(template.replace(PLACEHOLDER, (_, name: string, at: number) => {
    const text = toText(args[name]).toWellFormed();
    // Encoding does not help these: they would drop a segment of the path, or climb out of it.
    // Some servers decode a slash before they route, so each part between slashes counts.
    const isInPath = !template.slice(0, at).includes("?");
    if (isInPath && (text === "" || /(^|[/\\])\.\.?([/\\]|$)/.test(text))) {
      throw new ToolError(`"${name}" is part of a path, so it cannot be empty, "." or "..".`);
    }
    return encodeURIComponent(text);
  }));
}

async function send(
  row: HttpRow,
  url: URL,
  method: string,
  json: unknown,
  secrets: Secrets,
  ctx: Context,
): Promise<Response> {
  const filled = (fields: HttpRow["headers"]): [string, string][] =>
    Object.entries(fields).map(([name, value]) => {
      return [name, typeof value === "string" ? value : value.prefix + secrets.get(value.secret)];
    });
  for (const [name, value] of filled(row.query)) url.searchParams.set(name, value);
  const headers = new Headers(filled(row.headers));
  if (json && !headers.has("content-type")) headers.set("content-type", "application/json");
  return await ctx.fetch(url, { method, headers, body: JSON.stringify(json) });
}

/** An API may quote the request that it got, and so the secrets in it. */
async function textOf(response: Response, secrets: Secrets): Promise<string> {
  let text = await response.text();
  for (const secret of secrets.values()) {
    const inQuery = new URLSearchParams({ "": secret }).toString().slice(1);
    const inJson = JSON.stringify(secret).slice(1, -1);
    for (const form of [secret, inQuery, inJson]) text = text.replaceAll(form, "***");
  }
  return text;
}

function httpError({ status }: Response, text: string): ToolError {
  return new ToolError(`The API answered HTTP ${status}. ${text.slice(0, MAX_ERROR_CHARS)}`.trim());
}

/** With `keepDigits`, an integer too long for a `number` is written out again as it came. */
function parseJson(text: string, keepDigits: boolean): unknown {
  const exact = (_: string, value: unknown, { source = "" } = {}): unknown =>
    /^-?\d{16,}$/.test(source) ? rawJSON(source) : value;
  try {
    return JSON.parse(text, keepDigits ? exact : undefined);
  } catch {
    return undefined;
  }
}

function toText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}
