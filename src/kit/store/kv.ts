import { Buffer } from "node:buffer";
import { messageOf } from "../errors.ts";
import { digest, randomId } from "../ids.ts";
import { readIfAtRest } from "./at-rest.ts";
import { backOff } from "./backoff.ts";
import {
  type Database,
  isLive,
  LAST_CHARACTER,
  type Row,
  StoreOutage,
  type Write,
} from "./database.ts";
import { packRecord, unpackRecord } from "./kv-record.ts";

// Deno KV takes 64 KiB in a value and 800 KiB in a commit. Whatever does not fit is written first
// as the parts of a blob, and the commit then only points at it.
const PART_BYTES = 60_000;
const PARTS_PER_COMMIT = 10;
const ABANDONED_MS = 60 * 60_000;
const LOCK_ATTEMPTS = 400;

interface Blob {
  key: string;
  id: string;
  parts: number;
  startedAt: number;
  committed?: true;
}

interface Head {
  blob?: Blob;
  expiresAt?: number;
}

/** Opens Deno KV: the file or URL at `path`, or without one the platform's managed database. */
export async function openKv(path?: string): Promise<Database> {
  return new KvDatabase(await unlocked(() => Deno.openKv(path)), path);
}

class KvDatabase implements Database {
  constructor(private kv: Deno.Kv, private path?: string) {}

  async get(key: string): Promise<Row | undefined> {
    const entry = await this.#head(key);
    return entry.versionstamp === null ? undefined : this.#row(key, entry);
  }

  async *list(start: string, end: string): AsyncIterable<Row> {
    for await (const entry of this.#scan({ start: ["row", start], end: ["row", end] })) {
      const row = await this.#row(String(entry.key[1]), entry);
      if (row) yield row;
    }
  }

  // Deno KV is consistent for one page at a time, so this reads a copy that SQLite makes.
  async *snapshot(): AsyncIterable<Row> {
    if (!this.path || /^(https?:|:memory:)/.test(this.path)) return yield* readIfAtRest(this);
    const { copySqlite } = await import("./sqlite-copy.ts");
    await using copy = await copySqlite(this.path);
    using kv = await Deno.openKv(copy.path);
    yield* new KvDatabase(kv).list("", LAST_CHARACTER);
  }

  async commit(checks: ReadonlyMap<string, string | undefined>, writes: Write[]): Promise<boolean> {
    const atomic = this.kv.atomic();
    const uploads: Blob[] = [];
    let room = PART_BYTES * PARTS_PER_COMMIT / 2;
    for (const [key, version] of checks) {
      atomic.check({ key: ["row", key], versionstamp: version ?? null });
    }
    for (const { key, value, expiresAt } of writes) {
      if (!value) {
        atomic.delete(["row", key]);
        continue;
      }
      const head: Head = { expiresAt };
      if (value.length <= Math.min(room, PART_BYTES)) {
        room -= value.length;
      } else {
        head.blob = await this.#upload(key, value);
        uploads.push(head.blob);
        atomic.set(keyOf(head.blob), packRecord({ ...head.blob, committed: true }));
      }
      const expireIn = expiresAt && Math.max(1, Math.ceil(expiresAt - Date.now()));
      atomic.set(["row", key], packRecord(head, head.blob ? undefined : value), { expireIn });
    }
    const { ok } = await unlocked(() => atomic.commit());
    for (const blob of uploads) {
      // The commit has been decided. What cannot be tidied now is left for the next sweep.
      await (ok ? this.#collect(keyOf(blob).slice(0, -1)) : this.#remove(blob)).catch(() => {});
    }
    return ok;
  }

  // Deno KV removes expired rows by itself, which leaves their blobs.
  sweep(): Promise<void> {
    return this.#collect(["blob"]);
  }

  close(): Promise<void> {
    return Promise.resolve(this.kv.close());
  }

  #head(key: string): Promise<Deno.KvEntryMaybe<Uint8Array>> {
    return unlocked(() => this.kv.get<Uint8Array>(["row", key]));
  }

  async *#scan(selector: Deno.KvListSelector): AsyncIterable<Deno.KvEntry<Uint8Array>> {
    let cursor: string | undefined;
    for (let limit = 32;; limit = Math.min(limit * 2, 256)) {
      const page = await unlocked(async () => {
        const entries = this.kv.list<Uint8Array>(selector, { limit, cursor });
        return { entries: await Array.fromAsync(entries), next: () => entries.cursor };
      });
      yield* page.entries;
      if (page.entries.length < limit) return;
      cursor = page.next();
    }
  }

  async #row(key: string, entry: Deno.KvEntry<Uint8Array>): Promise<Row | undefined> {
    const { value, blob, expiresAt } = unpackRecord<Head>(entry.value);
    const row = { key, value, version: entry.versionstamp, expiresAt };
    if (!blob || !isLive(row)) return row;
    const parts = await Array.fromAsync(this.#scan({ prefix: ["part", blob.id] }));
    if (parts.length === blob.parts) {
      return { ...row, value: Buffer.concat(parts.map((part) => part.value)) };
    }
    if (!isLive(row)) return row;
    const replaced = (await this.#head(key)).versionstamp !== entry.versionstamp;
    if (replaced) return this.get(key);
    throw new Error(`The stored value ${key} has lost some of its parts.`);
  }

  async #upload(key: string, value: Uint8Array): Promise<Blob> {
    const parts = Math.ceil(value.length / PART_BYTES);
    const blob = { key, id: randomId(), parts, startedAt: Date.now() };
    for (let first = 0; first < parts; first += PARTS_PER_COMMIT) {
      const atomic = this.kv.atomic().set(keyOf(blob), packRecord(blob));
      for (let n = first; n < Math.min(first + PARTS_PER_COMMIT, parts); n++) {
        // A copy, because a view would be stored with the whole of its buffer.
        const part = new Uint8Array(value.subarray(n * PART_BYTES, (n + 1) * PART_BYTES));
        atomic.set(["part", blob.id, n], part);
      }
      await unlocked(() => atomic.commit());
    }
    return blob;
  }

  /** Removes the blobs that no row points at, and never will again. */
  async #collect(prefix: Deno.KvKey): Promise<void> {
    for await (const { value } of this.#scan({ prefix })) {
      const blob = unpackRecord<Blob>(value);
      if (!blob.committed && Date.now() - blob.startedAt < ABANDONED_MS) continue;
      const stored = (await this.#head(blob.key)).value;
      const head = stored && unpackRecord<Head>(stored);
      const inUse = head?.blob?.id === blob.id && isLive(head);
      if (!inUse) await this.#remove(blob);
    }
  }

  async #remove(blob: Blob): Promise<void> {
    for (let first = 0; first < blob.parts; first += 500) {
      const atomic = this.kv.atomic();
      for (let n = first; n < Math.min(first + 500, blob.parts); n++) {
        atomic.delete(["part", blob.id, n]);
      }
      await unlocked(() => atomic.commit());
    }
    await unlocked(() => this.kv.delete(keyOf(blob)));
  }
}

/** The row's key is hashed, because the keys of one commit may have 80 KiB in all. */
function keyOf({ key, id }: Blob): Deno.KvKey {
  return ["blob", digest(key), id];
}

/** SQLite turns a process away while another writes the file, or creates its tables. */
async function unlocked<T>(operation: () => Promise<T>): Promise<T> {
  for (let attempt = 0;; attempt++) {
    try {
      return await operation();
    } catch (error) {
      const busy = /database is locked|already exists/.test(messageOf(error));
      if (!busy) throw error;
      if (attempt === LOCK_ATTEMPTS) throw new StoreOutage(error);
      await backOff(attempt);
    }
  }
}
