import { join } from "node:path";
import { launchOptions, ROOT, tempDir } from "../test/support/process.ts";
import { findProgram } from "../test/support/programs.ts";
import { until } from "../test/support/wait.ts";

export type Era = "2025" | "2026";

export const KIT = "this kit";
export const BARE = "bare Deno.serve";
export const TOKEN = "a-token-for-the-benchmark";

/** The servers under test, with their files in `servers/` and what they speak. */
export const CONTENDERS = [
  { name: KIT, file: "kit", eras: ["2025", "2026"], stdio: true },
  { name: "SDK", file: "sdk", eras: ["2025", "2026"], stdio: true },
  { name: "tmcp", file: "tmcp", eras: ["2025", "2026"], stdio: true },
  { name: "mcp-lite", file: "mcp-lite", eras: ["2025"], stdio: false },
  { name: "fastmcp", file: "fastmcp", eras: ["2025"], stdio: true },
];

export interface Setup {
  tools?: number;
  token?: boolean;
  /** Peers that can do without sessions need them for this row. */
  sessions?: boolean;
  stdio?: boolean;
  /** Another program of this project's, in place of the file in `servers/`. */
  main?: string;
  /** Variables that replace the usual ones. */
  env?: Record<string, string>;
}

export interface Running extends AsyncDisposable {
  child: Deno.ChildProcess;
  url: string;
  startedAt: number;
}

const taskset = navigator.hardwareConcurrency > 1 ? findProgram("taskset") : undefined;

/** A command line that keeps to one core, where the system allows: 0 for servers, 1 for load. */
export function onCore(core: number, command: string, args: string[]): [string, string[]] {
  return taskset ? [taskset, ["-c", String(core), command, ...args]] : [command, args];
}

/** Starts a server. Its log goes nowhere, but is written. */
export async function launch(file: string, setup: Setup = {}): Promise<Running> {
  const dir = tempDir();
  const port = setup.stdio ? 0 : freePort();
  const main = setup.main ?? join(ROOT, "bench/servers", `${file}.ts`);
  const env = {
    BENCH_PORT: String(port),
    BENCH_TOOLS: String(setup.tools ?? 20),
    BENCH_SESSIONS: setup.sessions ? "1" : "",
    BENCH_TOKEN: setup.token ? TOKEN : "",
    MCP_HTTP_BEARER_TOKEN: setup.token ? TOKEN : "",
    // These two are still counted. They are raised so that the load is served, not refused.
    MCP_RATE_LIMIT: setup.token ? "1000000000" : "",
    MCP_MAX_CALLER_BYTES: String(2 ** 40),
    ...setup.env,
  };
  const options = launchOptions({
    main,
    dir: dir.path,
    env,
    args: port ? ["--port", String(port)] : [],
  });
  if (file !== "kit") {
    options.args = ["run", "-qA", "--config", join(ROOT, "bench/deno.json"), main];
  }
  // A start-up is timed on the whole machine, as users have it.
  const [command, args] = setup.stdio
    ? [options.command, options.args]
    : onCore(0, options.command, options.args);
  const pipe = setup.stdio ? "piped" : "null";
  const startedAt = performance.now();
  const child = new Deno.Command(command, {
    args,
    env: options.env,
    stdin: pipe,
    stdout: pipe,
    stderr: "null",
  }).spawn();
  let hasEnded = false;
  const ended = child.status.then(() => hasEnded = true);
  const stop = async (): Promise<void> => {
    if (!hasEnded) child.kill("SIGKILL");
    await ended;
    dir[Symbol.dispose]();
  };
  const accepts = (): Promise<boolean> =>
    Deno.connect({ hostname: "127.0.0.1", port }).then(
      (conn) => (conn.close(), true),
      () => hasEnded,
    );
  if (port) await until(accepts, `${file} to listen`, 120_000);
  return { child, url: `http://127.0.0.1:${port}/mcp`, startedAt, [Symbol.asyncDispose]: stop };
}

function freePort(): number {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  return listener.addr.port;
}

/** A process's resident memory. */
export async function residentMb({ pid }: Deno.ChildProcess): Promise<number> {
  const { stdout } = await new Deno.Command("ps", { args: ["-o", "rss=", "-p", String(pid)] })
    .output();
  return Number(new TextDecoder().decode(stdout)) / 1024;
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}
