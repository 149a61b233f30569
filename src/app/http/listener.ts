import { setTimeout as delay } from "node:timers/promises";
import { messageOf, SetupError } from "../../kit/errors.ts";
import { logFailure } from "../../kit/log.ts";
import type { Dispatcher } from "../../kit/protocol/dispatcher.ts";
import type { Gate } from "../auth/gate.ts";
import { requirePermissions } from "../permissions.ts";
import type { Config } from "../settings/config.ts";
import { flags } from "../settings/flags.ts";
import type { Shell } from "../shell.ts";
import { guard, type GuardOptions, type Handler, isLoopback } from "./guard.ts";
import { McpEndpoint } from "./mcp-endpoint.ts";
import { refusal } from "./refusal.ts";

/** The HTTP server. */
export class HttpListener {
  private constructor(private server: Deno.HttpServer, private shell: Shell) {}

  static async open(shell: Shell, dispatcher: Dispatcher): Promise<HttpListener> {
    const { config, log } = shell;
    const gate = await shell.gate();
    const [name, port] = [config.get(flags.hostname), config.get(flags.port)];
    const publicUrl = config.get(flags.publicBaseUrl)?.replace(/\/$/, "");
    checkAuthentication(shell, gate);

    const endpoint = new McpEndpoint(dispatcher, gate, config.get(flags.jsonResponse));
    // Hono serves everything but /mcp, and is loaded when the first such request comes.
    let routes: Promise<Handler> | undefined;
    const loadRoutes = (): Promise<Handler> =>
      routes ??= import("./routes.ts").then((module) => module.routes(shell));
    if (shell.hooks.routes) await loadRoutes();
    const other: Handler = async (request, info) => await (await loadRoutes())(request, info);

    const hostname = name.toLowerCase() === "localhost" ? "127.0.0.1" : name.replace(/[[\]]/g, "");
    requirePermissions([{ name: "net", host: `${inUrl(hostname)}:${port}` }]);
    const tls = readTls(config);
    let server: Deno.HttpServer<Deno.NetAddr>;
    try {
      server = Deno.serve({
        hostname,
        port,
        ...tls,
        onListen() {},
        onError: (error) =>
          refusal(500, `See ${logFailure(log, "A request failed", error)} in the log.`),
      }, guard(guardOptions(config), endpoint.handle, other));
    } catch (error) {
      throw new SetupError(
        error instanceof Deno.errors.AddrInUse
          ? `Port ${port} is in use. Choose another with --port.`
          : `Cannot listen on ${name}:${port}: ${messageOf(error)}`,
      );
    }
    const shown = shownHost(name);
    const url = `${tls ? "https" : "http"}://${shown}:${server.addr.port}`;
    shell.links.baseUrl = publicUrl ?? url;
    log.event("info", "Listening", { url: `${url}/mcp` });
    gate.watch(endpoint.open);
    // The issuer may be back soon, so a mistake in its address does not stop the server.
    gate.oauth?.issuer.metadata().catch((error) => logFailure(log, "OAuth is not working", error));
    return new HttpListener(server, shell);
  }

  /** Stops listening, and gives the replies under way a moment to be read. */
  async close(): Promise<void> {
    this.shell.links.baseUrl = undefined;
    await Promise.race([this.server.shutdown(), delay(500)]);
  }
}

/** Stops a server that strangers could reach, or whose OAuth is only half set up. */
function checkAuthentication({ config, hooks }: Shell, gate: Gate): void {
  const [name, publicUrl] = [config.get(flags.hostname), config.get(flags.publicBaseUrl)];
  const exposure = [
    publicUrl && "has a public URL",
    !isLoopback(name) && `listens on ${name}`,
    // Deno lets this variable override the address that is asked for.
    Deno.env.get("DENO_SERVE_ADDRESS") && "has DENO_SERVE_ADDRESS",
    config.get(flags.trustProxy) && "has --trust-proxy",
    config.get(flags.requireAuth) && "has --require-http-auth",
  ].find(Boolean);
  if (exposure && !gate.hasAuthentication) {
    throw new SetupError(
      `The server ${exposure}, so it needs authentication. Run "deno task token add NAME", ` +
        "or set MCP_HTTP_BEARER_TOKEN or MCP_OAUTH_ISSUER.",
    );
  }
  if (gate.oauth && !publicUrl && isWildcard(name)) {
    throw new SetupError("OAuth needs the address that clients use. Set --public-base-url.");
  }
  const { oauthAudience, oauthScopes, oauthClientId } = flags;
  const wantsOAuth = [oauthAudience, oauthScopes, oauthClientId].some((one) => config.isGiven(one));
  if ((wantsOAuth || hooks.mapClaims) && !gate.hasAuthentication) {
    throw new SetupError("The server is set up for OAuth, but has no issuer. Set --oauth-issuer.");
  }
}

function guardOptions(config: Config): GuardOptions {
  const name = config.get(flags.hostname);
  const publicUrl = URL.parse(config.get(flags.publicBaseUrl) ?? "");
  const loopback = !config.get(flags.dnsRebinding);
  const hosts = [...config.get(flags.hosts), ...publicUrl ? [publicUrl.hostname] : []];
  if (!loopback && hosts.length === 0) {
    throw new SetupError("--dnsRebinding accepts only listed hosts, and none is. Add --host.");
  }
  if (loopback && !isWildcard(name)) hosts.push(inUrl(name));
  return {
    hosts,
    origins: [...config.get(flags.origins), ...publicUrl ? [publicUrl.origin] : []],
    loopback,
    headers: config.get(flags.headers).map((header) => {
      const colon = header.indexOf(":");
      return [header.slice(0, colon), header.slice(colon + 1).trim()];
    }),
  };
}

function readTls(config: Config): { cert: string; key: string } | undefined {
  const [cert, key] = [config.get(flags.tlsCert), config.get(flags.tlsKey)];
  if (!cert && !key) return undefined;
  if (!cert || !key) throw new SetupError("TLS needs both --tls-cert and --tls-key.");
  requirePermissions([{ name: "read", path: cert }, { name: "read", path: key }]);
  try {
    return { cert: Deno.readTextFileSync(cert), key: Deno.readTextFileSync(key) };
  } catch (error) {
    throw new SetupError(`The TLS files cannot be read: ${messageOf(error)}`);
  }
}

/** How a client on this machine names the address that the server listens on. */
export function shownHost(hostname: string): string {
  return isWildcard(hostname) ? "localhost" : inUrl(hostname);
}

function isWildcard(hostname: string): boolean {
  return /^(0\.0\.0\.0|\[?::\]?)$/.test(hostname);
}

function inUrl(hostname: string): string {
  return hostname.includes(":") && !hostname.startsWith("[") ? `[${hostname}]` : hostname;
}
