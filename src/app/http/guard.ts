import { preview } from "../../kit/json.ts";
import { andThen, type MaybePromise } from "../../kit/maybe-promise.ts";
import { refusal } from "./refusal.ts";

const EXPOSED = "Mcp-Session-Id, MCP-Protocol-Version, WWW-Authenticate, Retry-After";

export type Handler = (request: Request, info: Deno.ServeHandlerInfo) => MaybePromise<Response>;

export interface GuardOptions {
  /** Names to accept in the Host header. One with a port is accepted with that port alone. */
  hosts: string[];
  /** Origins that may call, and that get CORS headers. */
  origins: string[];
  /** Accept loopback hosts and origins too. Those origins get no CORS headers. */
  loopback: boolean;
  /** Added to every response. */
  headers: [name: string, value: string][];
}

export function isLoopback(hostname: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|\[?::1\]?)$/i.test(hostname);
}

/** Checks Host and Origin and answers for CORS, in one pass. `/mcp` goes to `mcp`, all else on. */
export function guard(options: GuardOptions, mcp: Handler, other: Handler): Handler {
  const hosts = new Set(options.hosts.map((host) => host.toLowerCase()));
  const origins = new Set(options.origins.map(normalOrigin));
  const isKnown = (url: URL | null): url is URL =>
    url !== null && url.username === "" &&
    (hosts.has(url.host) || hosts.has(url.hostname) ||
      (options.loopback && isLoopback(url.hostname)));
  // A request's URL is built from its Host header, so one that passed before passes again.
  let lastMcpUrl = "";

  const route: Handler = (request, info) => {
    const origin = request.headers.get("origin");
    if (request.url === lastMcpUrl && origin === null) return mcp(request, info);
    const url = URL.parse(request.url);
    if (!isKnown(url)) {
      const host = preview(request.headers.get("host") ?? undefined);
      return refusal(403, `The host ${host} is not allowed. To allow it, use --host.`);
    }
    const isMcp = url.pathname === "/mcp" || url.pathname === "/mcp/";
    if (isMcp) lastMcpUrl = request.url;
    const handler = isMcp ? mcp : other;
    if (origin === null) return handler(request, info);
    if (origins.has(normalOrigin(origin))) {
      return withCors(origin, request, () => handler(request, info));
    }
    const from = URL.parse(origin);
    const isOurs = from &&
      (from.host === url.host || (options.loopback && isLoopback(from.hostname)));
    if (isOurs) return handler(request, info);
    return refusal(403, `The origin ${preview(origin)} is not allowed. To allow it, use --origin.`);
  };

  if (options.headers.length === 0) return route;
  return (request, info) => andThen(route(request, info), (it) => withHeaders(it, options.headers));
}

function withCors(
  origin: string,
  { method, headers }: Request,
  respond: () => MaybePromise<Response>,
): MaybePromise<Response> {
  const cors: [string, string][] = [
    ["access-control-allow-origin", origin],
    ["access-control-expose-headers", EXPOSED],
    ["vary", "Origin"],
  ];
  if (method !== "OPTIONS") return andThen(respond(), (response) => withHeaders(response, cors));
  return withHeaders(new Response(null, { status: 204 }), [
    ...cors,
    ["access-control-allow-methods", "GET, POST, DELETE"],
    // `Mcp-Param-*` headers are named by tools, so no fixed list would do.
    ["access-control-allow-headers", headers.get("access-control-request-headers") ?? ""],
    ["access-control-max-age", "600"],
  ]);
}

function withHeaders(response: Response, headers: [string, string][]): Response {
  for (const [name, value] of headers) response.headers.set(name, value);
  return response;
}

function normalOrigin(origin: string): string {
  return /^https?:/i.test(origin) ? URL.parse(origin)?.origin ?? "" : origin.replace(/\/$/, "");
}
