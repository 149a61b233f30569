import {
  type Context,
  isSecretName,
  type JsonObject,
  pathSegment,
  preview,
  ToolError,
} from "../../kit/mod.ts";
import { writeBody } from "./body.ts";
import { type Credential, present, type Value, valueOf } from "./credentials.ts";
import { keyOf } from "./names.ts";
import type { Plan } from "./plan.ts";
import { inline, percentEncode, queryParts } from "./styles.ts";

type HeaderValues = Record<string, Value | undefined>;

/** Headers for every request: fixed, from settings, or worked out for each caller. */
export type HeadersOption = HeaderValues | ((ctx: Context) => HeaderValues | Promise<HeaderValues>);

/** Where an operation is sent, and as whom. */
export interface Target {
  baseUrl: Value;
  credentials: Credential[][];
  headers: HeadersOption;
  hidden: ReadonlySet<string>;
}

/** The request for one call. What the server supplies replaces what an argument would. */
export async function buildRequest(
  plan: Plan,
  target: Target,
  args: JsonObject,
  ctx: Context,
): Promise<{ url: URL; init: RequestInit & { method: string }; secrets: string[] }> {
  const url = new URL(valueOf(target.baseUrl, ctx)!);
  const headers = new Headers({ accept: plan.accept });
  const variables = new Map<string, string>();
  let query: string[] = [];
  let cookies: string[] = [];

  for (const parameter of plan.parameters) {
    const { name, place, argument } = parameter;
    const value = Object.hasOwn(args, argument) ? args[argument] : null;
    if (value === null && place !== "path") continue;
    if (place === "path") {
      variables.set(name, pathSegment(inline(parameter, value, percentEncode), argument));
    } else if (place === "header") {
      headers.set(name, headerText(inline(parameter, value, String), argument));
    } else if (place === "query") {
      query = query.concat(queryParts(parameter, value));
    } else {
      cookies = cookies.concat(queryParts(parameter, value));
    }
  }

  const value = plan.body && bodyValue(plan.body, args);
  const body = value === undefined ? undefined : writeBody(plan.body!, value);
  if (body !== undefined) {
    headers.set("content-type", body instanceof Blob ? body.type : plan.body!.mediaType);
  }

  const filled = plan.path.replace(/\{([^{}]+)\}/g, (_, name) => variables.get(name)!);
  const [path, pathQuery = ""] = filled.split("?");
  if (/\/\.\.?(\/|$)/.test(path)) throw new ToolError('A part of a path cannot be "." or "..".');
  url.pathname = url.pathname.replace(/\/$/, "") + path;
  const ownQuery = `${url.search.slice(1)}&${pathQuery}`.split("&").filter(Boolean);
  const ownCookies: string[] = [];

  const secrets = [...url.searchParams].filter(([name]) => isSecretName(name))
    .map(([, text]) => text);
  for (const { place, name, text, token } of present(target.credentials, ctx)) {
    secrets.push(token);
    if (place === "header") headers.set(name, text);
    else if (place === "cookie") ownCookies.push(`${name}=${text}`);
    else ownQuery.push(`${percentEncode(name)}=${percentEncode(text)}`);
  }
  const extra = typeof target.headers === "function" ? await target.headers(ctx) : target.headers;
  for (const [name, value] of Object.entries(extra)) {
    const text = value && valueOf(value, ctx);
    const lowerName = name.toLowerCase();
    if (!text) {
      if (plan.parameters.some((one) => one.name.toLowerCase() === lowerName)) headers.delete(name);
      continue;
    }
    const isSecret = Object(value).secret || isSecretName(name);
    if (isSecret) secrets.push(text.replace(/^(Basic|Bearer) /i, ""));
    if (lowerName === "cookie") ownCookies.push(...text.split(/;\s*/).filter(Boolean));
    else headers.set(name, text);
  }

  cookies = merge("cookie", ownCookies, cookies, target.hidden);
  if (cookies.length > 0) headers.set("cookie", cookies.join("; "));
  url.search = merge("query", ownQuery, query, target.hidden).join("&");
  return { url, init: { method: plan.method, headers, body }, secrets };
}

/**
 * The server's own `name=value` parts, and those of the arguments that take none of its names. The
 * schema alone cannot see to that, since the keys of an object become names.
 */
function merge(place: string, own: string[], given: string[], hidden: Target["hidden"]): string[] {
  const keyIn = (part: string): string => keyOf(place, [...new URLSearchParams(part).keys()][0]);
  const taken = hidden.union(new Set(own.map(keyIn)));
  return [...own, ...given.filter((part) => !taken.has(keyIn(part)))];
}

function bodyValue({ from, isRequired }: NonNullable<Plan["body"]>, args: JsonObject): unknown {
  if (typeof from === "string") return args[from];
  const given = from.filter(([, argument]) => Object.hasOwn(args, argument));
  if (given.length === 0 && !isRequired) return undefined;
  return Object.fromEntries(given.map(([field, argument]) => [field, args[argument]]));
}

function headerText(text: string, argument: string): string {
  if (/^[ -~]*$/.test(text)) return text;
  throw new ToolError(
    `${argument} goes in a header, so it must be one line of ASCII; got ${preview(text)}`,
  );
}
