import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { SetupError } from "../../kit/errors.ts";
import { shownHost } from "../http/listener.ts";
import { allFlags, type Config } from "../settings/config.ts";
import { flags } from "../settings/flags.ts";
import type { Shell } from "../shell.ts";
import { permissionsFor } from "./permissions.ts";

interface Host {
  where: string;
  /** The whole file, for a server that the host launches. */
  stdio(name: string, launch: object): object;
  /** The whole file, for a running server. The token is named, and is never printed. */
  http(name: string, url: string, hasToken: boolean): object;
}

const TOKEN = flags.bearerToken.env;
const file = (name: string, entry: object): object => ({ mcpServers: { [name]: entry } });
const headers = (token: string | false): object =>
  token ? { headers: { Authorization: `Bearer ${token}` } } : {};

const HOSTS: Record<string, Host> = {
  "claude-desktop": {
    where: "~/Library/Application Support/Claude/claude_desktop_config.json on macOS, or " +
      "%APPDATA%\\Claude\\claude_desktop_config.json on Windows. Then restart Claude",
    stdio: file,
    // The file takes only commands, so a bridge carries HTTP. On Windows, a space in `args` breaks.
    http: (name, url, hasToken) =>
      file(name, {
        command: "npx",
        args: ["-y", "mcp-remote", url, ...hasToken ? ["--header", "Authorization:${AUTH}"] : []],
        env: hasToken ? { AUTH: "Bearer YOUR_TOKEN" } : undefined,
      }),
  },
  "claude-code": {
    where: ".mcp.json, at the root of the project in which you run claude",
    stdio: (name, launch) => file(name, { type: "stdio", ...launch }),
    http: (name, url, hasToken) =>
      file(name, { type: "http", url, ...headers(hasToken && `\${${TOKEN}}`) }),
  },
  cursor: {
    where: "~/.cursor/mcp.json, or .cursor/mcp.json for one project",
    stdio: (name, launch) => file(name, { type: "stdio", ...launch }),
    http: (name, url, hasToken) => file(name, { url, ...headers(hasToken && `\${env:${TOKEN}}`) }),
  },
  vscode: {
    where: '.vscode/mcp.json, or the file that "MCP: Open User Configuration" opens',
    stdio: (name, launch) => ({ servers: { [name]: { type: "stdio", ...launch } } }),
    http(name, url, hasToken) {
      const id = `${name}-token`;
      const input = { type: "promptString", id, description: `Token for ${name}`, password: true };
      const entry = { type: "http", url, ...headers(hasToken && `\${input:${id}}`) };
      return { servers: { [name]: entry }, inputs: hasToken ? [input] : undefined };
    },
  },
};

/** Prints the configuration. The advice goes to standard error, so that the rest can be piped. */
export async function run(args: string[], shell: Shell): Promise<string> {
  const [hostName, ...more] = args.filter((arg) => !/^--(http|token|quiet)$/.test(arg));
  if (!Object.hasOwn(HOSTS, hostName) || more.length > 0) {
    throw new SetupError(
      `Use: connect ${Object.keys(HOSTS).join("|")} [--http] [--token] [--quiet]`,
    );
  }
  const host = HOSTS[hostName];
  const name = shell.server.name.replace(/[^\w-]+/g, "-");
  if (!args.includes("--quiet")) console.error(`Add this to ${host.where}.`);
  if (!args.includes("--http") && !args.includes("--token")) {
    return JSON.stringify(host.stdio(name, launchOf(shell.config)), null, 2);
  }
  const hasToken = args.includes("--token") || await needsToken(shell);
  if (hasToken) console.error("The host needs your token where the header has a placeholder.");
  return JSON.stringify(host.http(name, urlOf(shell.config), hasToken), null, 2);
}

async function needsToken(shell: Shell): Promise<boolean> {
  const { config } = shell;
  if (config.isGiven(flags.bearerToken) || config.get(flags.requireAuth)) return true;
  // With OAuth the host signs in by itself, and a header would keep it from that.
  return !config.isGiven(flags.oauthIssuer) && (await shell.gate()).hasAuthentication;
}

/** A command that works from any folder, with no PATH. */
function launchOf(config: Config): object {
  const deno = ["run", "-q", "--no-prompt", "--config", join(config.root, "deno.json")];
  const args = [...deno, ...permissionsFor(config), fileURLToPath(Deno.mainModule), "--no-http"];
  // The server finds `.env` by itself, but a host does not pass on this shell's variables.
  const env: Record<string, string> = {};
  if (config.envFile !== join(config.root, ".env")) env.MCP_ENV_FILE = config.envFile;
  for (const flag of allFlags()) {
    const given = config.given(flag);
    if (!given || given.source === config.envFile || flag.http || flag === flags.noHttp) continue;
    const values = flag.path || flag.folder ? [config.get(flag)].flat() : given.texts;
    if (flag.secret) console.error(`${flag.env} is a secret, so it is left out. Put it in .env.`);
    else env[flag.env] = values.join();
  }
  if (config.get(flags.noStdio)) env[flags.noStdio.env] = "false";
  return { command: Deno.execPath(), args, env: Object.keys(env).length > 0 ? env : undefined };
}

function urlOf(config: Config): string {
  const scheme = config.isGiven(flags.tlsCert) ? "https" : "http";
  const local = `${scheme}://${shownHost(config.get(flags.hostname))}:${config.get(flags.port)}`;
  return `${config.get(flags.publicBaseUrl)?.replace(/\/$/, "") ?? local}/mcp`;
}
