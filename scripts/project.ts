import { globSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** The folder with `deno.json`. */
export const ROOT: string = fileURLToPath(new URL("../", import.meta.url));

export const SERVER = "src/mcp/server.ts";

/** The paths, from the root, that match a pattern. */
export function find(...patterns: string[]): string[] {
  return globSync(patterns, { cwd: ROOT }).map((path) => path.replaceAll("\\", "/")).sort();
}

export function read(path: string): string {
  return Deno.readTextFileSync(join(ROOT, path));
}

export function write(path: string, text: string): void {
  Deno.mkdirSync(join(ROOT, path, ".."), { recursive: true });
  Deno.writeTextFileSync(join(ROOT, path), text);
}

/** A folder that is removed when the script ends, also through `Deno.exit`. */
export function tempFolder(prefix: string): string {
  const folder = Deno.makeTempDirSync({ prefix });
  addEventListener("unload", () => Deno.removeSync(folder, { recursive: true }));
  return folder;
}

/** Runs Deno in the root, and gives what it printed. If that fails, so does this script. */
export async function deno(...args: string[]): Promise<string> {
  const options = { args, cwd: ROOT, stderr: "inherit" } as const;
  const { code, stdout } = await new Deno.Command(Deno.execPath(), options).output();
  if (code !== 0) Deno.exit(code);
  return new TextDecoder().decode(stdout);
}

/** What a command of `main.ts` prints. It may read anywhere, as MCP_ENV_FILE may name any file. */
export function askServer(...args: string[]): Promise<string> {
  return deno("run", "-q", "-P=server", "--allow-read", "main.ts", ...args);
}

/** Runs Deno on this script's own input and output, passes signals on, and ends as it ends. */
export async function handOver(...args: string[]): Promise<never> {
  const child = new Deno.Command(Deno.execPath(), { args }).spawn();
  // On Windows, Ctrl+C reaches the child by itself, and a signal would cut its shutdown short.
  if (Deno.build.os === "windows") Deno.addSignalListener("SIGINT", () => {});
  else {
    // Deno's watcher outlives any other signal that the server handles.
    const isWatched = args.some((arg) => arg.startsWith("--watch"));
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
      Deno.addSignalListener(signal, () => child.kill(isWatched ? "SIGINT" : signal));
    }
  }
  Deno.exit((await child.status).code);
}

export function fail(message: string): never {
  console.error(`error: ${message}`);
  Deno.exit(1);
}
