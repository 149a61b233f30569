import { once } from "node:events";
import { createReadStream, createWriteStream } from "node:fs";
import { resolve } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream/promises";
import { messageOf, SetupError } from "../../kit/errors.ts";
import { exportBackup, importBackup } from "../../kit/store/backup.ts";
import type { Database } from "../../kit/store/database.ts";
import { openDatabase } from "../database.ts";
import { isGranted } from "../permissions.ts";
import type { Shell } from "../shell.ts";
import { print } from "../stdout.ts";

/** Backs the store up, or restores it. Without a file, it uses standard output or input. */
export async function run(
  [action, file, ...extra]: string[],
  shell: Shell,
): Promise<string | void> {
  const isUsable = action === "export" ||
    (action === "import" && (file || !Deno.stdin.isTerminal()));
  if (!isUsable || file?.startsWith("-") || extra.length > 0) {
    throw new SetupError("Usage: store export [FILE], or store import [FILE].");
  }
  const [name, arrow] = action === "export" ? ["write", ">"] as const : ["read", "<"] as const;
  if (file && !isGranted({ name, path: file })) {
    throw new SetupError(
      `The server may not ${name} ${file}. Use a file in .data/, or: store ${action} ${arrow} FILE`,
    );
  }
  const database = await openDatabase(shell.config);
  try {
    if (action === "import") return `Imported ${await importFrom(database, file)} records.`;
    if (file) return await exportTo(database, resolve(file));
    for await (const line of exportBackup(database)) await print(line);
  } catch (error) {
    if (error instanceof SetupError) throw error;
    throw new SetupError(`The ${action} failed: ${messageOf(error)}`);
  } finally {
    await database.close();
  }
}

async function exportTo(database: Database, path: string): Promise<string> {
  // "wx" spares an earlier backup, and the store itself, from a slip of the hand.
  const file = createWriteStream(path, { flags: "wx", mode: 0o600, flush: true });
  await once(file, "open");
  try {
    await pipeline(async function* () {
      for await (const line of exportBackup(database)) yield `${line}\n`;
    }, file);
  } catch (error) {
    await Deno.remove(path);
    throw error;
  }
  return `Wrote ${path}.`;
}

async function importFrom(database: Database, path?: string): Promise<number> {
  const input = path ? createReadStream(path) : process.stdin;
  if (path) await once(input, "open");
  // Lines that come before there is a loop to take them are lost, so the reader starts with it.
  async function* lines(): AsyncIterable<string> {
    yield* createInterface({ input, crlfDelay: Infinity });
  }
  return await importBackup(database, lines());
}
