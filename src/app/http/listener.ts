import { setTimeout as delay } from "node:timers/promises";
import { messageOf, SetupError } from "../../kit/errors.ts";
import { logFailure } from "../../kit/log.ts";
import type { Dispatcher } from "../../kit/protocol/dispatcher.ts";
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
    const exposure = publicUrl
      ? "has a public URL"
      : !isLoopback(name)
      ? `listens on ${name}`
      : config.get(flags.requireAuth) && "has --require-http-auth";
    if (exposure && !gate.hasAuthentication) {
      throw new SetupError(
        `The server ${exposure}, so it needs authentication. Set MCP_HTTP_BEARER_TOKEN.`,
      );
    }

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
    const shown = isWildcard(name) ? "localhost" : inUrl(name);
    const url = `${tls ? "https" : "http"}://${shown}:${server.addr.port}`;
    shell.links.baseUrl = publicUrl ?? url;
    log.event("info", "Listening", { url: `${url}/mcp` });
    return new HttpListener(server, shell);
  }

  /** Stops listening, and gives the replies under way a moment to be read. */
  async close(): Promise<void> {
    this.shell.links.baseUrl = undefined;
    await Promise.race([this.server.shutdown(), delay(500)]);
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

function isWildcard(hostname: string): boolean {
  return /^(0\.0\.0\.0|\[?::\]?)$/.test(hostname);
}

function inUrl(hostname: string): string {
  return hostname.includes(":") && !hostname.startsWith("[") ? `[${hostname}]` : hostname;
}
