import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { until } from "./wait.ts";

export const ROOT = fileURLToPath(new URL("../../", import.meta.url));
/** A server of the tests' own, so that they hold whatever becomes of `src/mcp/`. */
export const FIXTURE = join(ROOT, "test/support/fixture-server.ts");

/** A folder that is removed at the end of the `using` block. */
export function tempDir() {
  const path = Deno.makeTempDirSync({ prefix: "mcp-test-" });
  return { path, [Symbol.dispose]: () => Deno.removeSync(path, { recursive: true }) };
}

/** How to start `main` with its data in `dir`, untouched by the developer's own `.env`. */
export function launchOptions(
  {
    main = FIXTURE,
    dir,
    args = [],
    env = {},
    denoArgs = ["-A"],
    config = join(ROOT, "deno.json"),
    deno = Deno.execPath(),
  },
) {
  const envFile = join(dir, "empty.env");
  Deno.writeTextFileSync(envFile, "");
  const inherited = Object.entries(Deno.env.toObject()).filter(([name]) => !/^MCP_/.test(name));
  return {
    command: deno,
    args: ["run", "-q", ...denoArgs, "--config", config, main, ...args],
    env: {
      ...Object.fromEntries(inherited),
      MCP_ENV_FILE: envFile,
      ...!env.MCP_DATABASE_URL && { MCP_KV_PATH: join(dir, "store.db") },
      ...env,
    },
  };
}

/**
 * Starts a real process. Without a `dir`, it has a data folder of its own. `bare` is a whole
 * command line for Deno, which then finds its own `.env` and store.
 */
export function spawn({ dir, stdin = "null", cwd, bare, ...options } = {}) {
  const own = dir ? undefined : tempDir();
  dir ??= own.path;
  const { command, args, env } = launchOptions({ dir, ...options });
  if (bare) Object.assign(env, { MCP_ENV_FILE: "", MCP_KV_PATH: "" });
  const child = new Deno.Command(command, {
    args: bare ?? args,
    env,
    cwd,
    clearEnv: true,
    stdin,
    stdout: "piped",
    stderr: "piped",
  }).spawn();
  const collect = async (name) => {
    for await (const text of child[name].pipeThrough(new TextDecoderStream())) self[name] += text;
  };
  const self = {
    child,
    dir,
    stdout: "",
    stderr: "",
    code: undefined,
    /** The JSON lines of the log so far. */
    get log() {
      return self.stderr.split("\n").slice(0, -1).filter((line) => line.startsWith('{"time"')).map((
        line,
      ) => JSON.parse(line));
    },
    /** Sends a signal, and resolves to the exit code. */
    stop(signal = "SIGTERM") {
      try {
        child.kill(signal);
      } catch {
        // It has ended already.
      }
      return self.exited;
    },
    async [Symbol.asyncDispose]() {
      await self.stop();
      if (stdin === "piped" && !child.stdin.locked) await child.stdin.close().catch(() => {});
      own?.[Symbol.dispose]();
    },
  };
  self.exited = Promise.all([child.status, collect("stdout"), collect("stderr")]).then((
    [{ code }],
  ) => self.code = code);
  return self;
}

/** Runs a process to its end, for its `code`, `stdout` and `stderr`. */
export async function run(options) {
  await using process = spawn(options);
  await until(() => process.code !== undefined, "the process to end", 60_000);
  return process;
}

/** Starts a server on a free port. It has a `url` for /mcp, a `base` and a `port`. */
export async function startHttp({ args = [], port = 0, ...options } = {}) {
  const server = spawn({ ...options, args: ["--no-stdio", "--port", String(port), ...args] });
  const listening = () => server.log.find(({ message }) => message === "Listening");
  try {
    await until(() => listening() || server.code !== undefined, "the server to listen", 60_000);
    if (!listening()) throw new Error(`The server did not start:\n${server.stderr}`);
  } catch (error) {
    await server[Symbol.asyncDispose]();
    throw error;
  }
  const url = listening().url.replace("localhost", "127.0.0.1");
  return Object.assign(server, { url, base: new URL(url).origin, port: Number(new URL(url).port) });
}

/** A port below the range that the system hands out, so that nothing takes it during a restart. */
export function freePort() {
  for (;;) {
    const port = 20_000 + Math.floor(Math.random() * 10_000);
    try {
      Deno.listen({ hostname: "127.0.0.1", port }).close();
      return port;
    } catch (error) {
      if (!(error instanceof Deno.errors.AddrInUse)) throw error;
    }
  }
}
