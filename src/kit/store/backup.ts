import { createHash } from "node:crypto";
import { z } from "zod";
import { SetupError } from "../errors.ts";
import { decode, encode } from "./codec.ts";
import { type Database, isLive, LAST_CHARACTER, type Write } from "./database.ts";
import { checkFormat, FORMAT_KEY, IMPORTING } from "./format.ts";

// A backup is lines of JSON: a header, a line for each row, and a trailer that vouches for them.
const header = z.object({ backup: z.literal("mcp-store"), format: z.int().positive() });
const rowOrTrailer = z.union([
  z.object({ key: z.string(), value: z.string(), expiresAt: z.number().optional() }),
  z.object({ sha256: z.string() }),
]);

// Well within what one commit of Deno KV takes.
const BATCH = { rows: 500, keyBytes: 50_000, bytes: 250_000 };

/** The lines of a backup of `database` as it is at one moment. Servers may go on using it. */
export async function* exportBackup(database: Database): AsyncIterable<string> {
  const format = await formatOf(database);
  // Opening a mistyped path makes an empty store, and a backup of that would be a false comfort.
  if (format === undefined) throw new SetupError("No server has used this store. Check its path.");
  checkFormat(format);
  yield JSON.stringify({ backup: "mcp-store", format });
  const hash = createHash("sha256");
  for await (const row of database.snapshot()) {
    if (row.key === FORMAT_KEY || !isLive(row)) continue;
    const line = lineOf({ ...row, value: new TextDecoder().decode(row.value) });
    hash.update(line);
    yield line;
  }
  yield JSON.stringify({ sha256: hash.digest("hex") });
}

/**
 * Fills an empty database from a backup, and returns the number of rows. Until the last line has
 * been checked, the database is marked so that no server starts on it.
 */
export async function importBackup(
  database: Database,
  lines: AsyncIterable<string>,
): Promise<number> {
  const commit = await claimEmpty(database);
  const clear = async (): Promise<void> => {
    for await (const batch of inBatches(deletionsOf(database))) await commit(batch);
  };
  try {
    await clear();
    let count = 0;
    let format: Write[] = [];
    for await (const batch of inBatches(readBackup(lines, (found) => format = [marker(found)]))) {
      await commit(batch);
      count += batch.length;
    }
    await commit(format);
    return count;
  } catch (error) {
    // If this fails too, the mark stays, and the next import clears what is there.
    await clear().then(() => commit([{ key: FORMAT_KEY }])).catch(() => {});
    throw error;
  }
}

/** Marks the database as being imported into. Returns a commit that holds while the mark does. */
async function claimEmpty(database: Database): Promise<(writes: Write[]) => Promise<void>> {
  const checks = new Map([[FORMAT_KEY, (await database.get(FORMAT_KEY))?.version]]);
  if (await formatOf(database) !== IMPORTING) {
    for await (const row of database.list("", LAST_CHARACTER)) {
      if (row.key === FORMAT_KEY || !isLive(row)) continue;
      throw new SetupError(
        "This store has data, and an import would mix with it. " +
          "Give a new --kv-path, or the --database-url of an empty database.",
      );
    }
  }
  const commit = async (writes: Write[]): Promise<void> => {
    if (await database.commit(checks, writes)) return;
    throw new SetupError("Another process has begun to use this store, so the import stopped.");
  };
  await commit([marker(IMPORTING)]);
  checks.set(FORMAT_KEY, (await database.get(FORMAT_KEY))!.version);
  return commit;
}

async function* readBackup(
  lines: AsyncIterable<string>,
  onFormat: (format: number) => void,
): AsyncIterable<Write> {
  const hash = createHash("sha256");
  let place: "header" | "rows" | "end" = "header";
  let number = 0;
  for await (const line of lines) {
    number++;
    if (line.trim() === "") continue;
    if (place === "end") throw refusal(`goes on past its end, at line ${number}`);
    if (place === "header") {
      const { format } = parse(header, line, "was not written by store export");
      checkFormat(format);
      onFormat(format);
      place = "rows";
      continue;
    }
    const entry = parse(rowOrTrailer, line, `is damaged or cut short at line ${number}`);
    if ("key" in entry) {
      hash.update(lineOf(entry));
      if (isLive(entry)) yield { ...entry, value: new TextEncoder().encode(entry.value) };
    } else if (entry.sha256 === hash.digest("hex")) place = "end";
    else throw refusal("does not match its checksum: it was changed after it was written");
  }
  if (place !== "end") throw refusal(place === "header" ? "is empty" : "is cut short");
}

function parse<T>(schema: z.ZodType<T>, line: string, problem: string): T {
  try {
    return schema.parse(JSON.parse(line.trim()));
  } catch {
    throw refusal(problem);
  }
}

function refusal(problem: string): SetupError {
  return new SetupError(`The backup ${problem}. Nothing was imported.`);
}

function lineOf(
  { key, value, expiresAt }: { key: string; value: string; expiresAt?: number },
): string {
  // JSON allows these two in a string, but readers of lines take them for line breaks.
  return JSON.stringify({ key, value, expiresAt })
    .replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029");
}

async function* deletionsOf(database: Database): AsyncIterable<Write> {
  for await (const { key } of database.list("", LAST_CHARACTER)) {
    if (key !== FORMAT_KEY) yield { key };
  }
}

async function* inBatches(writes: AsyncIterable<Write>): AsyncIterable<Write[]> {
  let [batch, keyBytes, bytes]: [Write[], number, number] = [[], 0, 0];
  for await (const write of writes) {
    batch.push(write);
    keyBytes += 3 * write.key.length;
    bytes += write.value?.length ?? 0;
    if (batch.length < BATCH.rows && keyBytes < BATCH.keyBytes && bytes < BATCH.bytes) continue;
    yield batch;
    [batch, keyBytes, bytes] = [[], 0, 0];
  }
  if (batch.length > 0) yield batch;
}

async function formatOf(database: Database): Promise<unknown> {
  const row = await database.get(FORMAT_KEY);
  return row && decode(new TextDecoder().decode(row.value));
}

function marker(format: number | typeof IMPORTING): Write {
  return { key: FORMAT_KEY, value: new TextEncoder().encode(encode(format)) };
}
