import { z } from "zod";
import type { Setting } from "../../kit/features/setting.ts";
import { type Limits, limitTable } from "../../kit/limits.ts";
import { LEVELS } from "../log.ts";

/** A setting as the shell reads it. An author's settings are these too, with no extras. */
export interface Flag<T = unknown> extends Setting<T> {
  /** The flag's name, where it does not follow from the variable's. */
  flag?: string;
  short?: string;
  /** Giving it means that HTTP is wanted. */
  http?: true;
  /** The value is a path. */
  path?: true;
}

export function flag<T>(
  env: string,
  schema: z.ZodType<T>,
  description: string,
  extras: Partial<Flag<T>> = {},
): Flag<T> {
  return { kind: "setting", env, schema, description, ...extras };
}

export function flagName({ flag, env }: Flag): string {
  return flag ?? env.replace(/^MCP_/, "").toLowerCase().replaceAll("_", "-");
}

const off = z.boolean().default(false);
const text = z.string().optional();
const http = true;
const webUrl = z.url({ protocol: /^https?$/, error: "expected an http or https address" });
const header = z.string().regex(/^[\w-]+: *[ -~]*$/, 'expected "Name: value"');
const host = z.string().regex(/^[\w.:[\]-]+$/, "expected a host name, with no scheme or wildcard");
const scopes = z.string().regex(/^[ !#-[\]-~]+$/, "expected scopes such as notes:read");
const origin = z.string().regex(
  /^[a-z][\w+.-]*:\/\/[^/*\s]+\/?$/i,
  "expected scheme://host[:port]",
);

/** The shell's own settings. Each is a flag, a variable and a line of `.env.example`. */
export const flags = {
  noHttp: flag("MCP_NO_HTTP", off, "Do not serve HTTP"),
  noStdio: flag("MCP_NO_STDIO", off, "Do not serve stdio", { http }),
  port: flag("MCP_PORT", z.int().min(0).max(65535).default(3001), "Port for HTTP; 0 takes any", {
    short: "p",
    http,
  }),
  hostname: flag("MCP_HOSTNAME", host.default("localhost"), "Address to listen on", {
    short: "n",
    http,
  }),
  tlsCert: flag("MCP_TLS_CERT", text, "PEM file of the TLS certificate", { http, path: true }),
  tlsKey: flag("MCP_TLS_KEY", text, "PEM file of the TLS key", { http, path: true }),
  headers: flag(
    "MCP_HEADERS",
    z.array(header).default([]),
    'Extra response header, "Name: value"',
    { flag: "header", short: "H", http },
  ),
  jsonResponse: flag("MCP_JSON_RESPONSE", off, "Never stream the reply to a call", { http }),
  origins: flag(
    "MCP_ALLOWED_ORIGINS",
    z.array(origin).default([]),
    "Web origin that may call, with CORS",
    { flag: "origin", http },
  ),
  hosts: flag(
    "MCP_ALLOWED_HOSTS",
    z.array(host).default([]),
    "Another name in the Host header to accept",
    { flag: "host", http },
  ),
  dnsRebinding: flag(
    "MCP_DNS_REBINDING",
    off,
    "Accept only listed hosts and origins, not loopback",
    { flag: "dnsRebinding", http },
  ),
  publicBaseUrl: flag(
    "MCP_PUBLIC_BASE_URL",
    // A token's audience must match letter by letter, and clients send the usual spelling.
    webUrl.overwrite((url) => URL.parse(url)?.href ?? url).optional(),
    "The server's address from outside",
    { http },
  ),
  bearerToken: flag("MCP_HTTP_BEARER_TOKEN", text, "One token with every scope", {
    secret: true,
    http,
  }),
  requireAuth: flag("MCP_REQUIRE_HTTP_AUTH", off, "Demand a token on loopback too", { http }),
  oauthIssuer: flag("MCP_OAUTH_ISSUER", webUrl.optional(), "Accept this issuer's JWTs", { http }),
  oauthAudience: flag(
    "MCP_OAUTH_AUDIENCE",
    z.array(z.string()).default([]),
    "A JWT's aud, if it is not the URL of /mcp",
    { http },
  ),
  oauthScopes: flag(
    "MCP_OAUTH_SCOPES",
    z.array(scopes).default([]),
    "Scopes for a client's first sign-in, if not all that features name",
    { http },
  ),
  oauthClientId: flag("MCP_OAUTH_CLIENT_ID", text, "The question pages' client at the issuer", {
    http,
  }),
  oauthClientSecret: flag("MCP_OAUTH_CLIENT_SECRET", text, "That client's secret, if it has one", {
    secret: true,
    http,
  }),
  trustProxy: flag("MCP_TRUST_PROXY", off, "Take a client's address from X-Forwarded-For", {
    http,
  }),
  rateLimit: flag(
    "MCP_RATE_LIMIT",
    z.int().min(0).default(6000),
    "Requests a minute from one caller; 0 for no limit",
    { http },
  ),
  kvPath: flag("MCP_KV_PATH", text, "The store's file, in place of .data/store.db", { path: true }),
  kvUrl: flag(
    "MCP_KV_URL",
    webUrl.optional(),
    "Keep the store in this hosted Deno KV database; needs DENO_KV_ACCESS_TOKEN",
  ),
  databaseUrl: flag(
    "MCP_DATABASE_URL",
    z.string().regex(/^postgres(ql)?:\/\//, "expected postgres://user:password@host/database")
      .optional(),
    "Keep the store in this PostgreSQL database",
    { secret: true },
  ),
  logLevel: flag(
    "MCP_LOG_LEVEL",
    z.enum(LEVELS).default("info"),
    "info logs every call; warning or error",
  ),
};

/** A flag for each limit: `maxCallMs` is `--max-call-ms`. */
export const limitFlags: Map<keyof Limits, Flag<number>> = new Map(
  Object.entries(limitTable).map(([name, [value, description]]) => [
    // `Object.entries` forgets the type of the keys.
    name as keyof Limits,
    flag(
      `MCP_${name.replace(/[A-Z]/g, "_$&").toUpperCase()}`,
      z.int().positive().max(ceilingOf(name)).default(value),
      description,
    ),
  ]),
);

/** A timer that is set past 2^31 ms fires at once, and a store refuses an expiry that is far off. */
function ceilingOf(limit: string): number {
  if (limit === "maxDrainMs" || limit === "maxLeaseMs") return 1e9;
  return limit.endsWith("Ms") ? 1e13 : Number.MAX_SAFE_INTEGER;
}
