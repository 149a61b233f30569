import { Buffer } from "node:buffer";
import { ToolError } from "../errors.ts";
import { type Limits, nameLimit } from "../limits.ts";
import { backOff } from "./backoff.ts";
import { decode, encode } from "./codec.ts";
import { type Database, isLive, LAST_CHARACTER, type Row, type Write } from "./database.ts";
import { checkFormat, FORMAT_KEY, FORMAT_VERSION } from "./format.ts";

const ATTEMPTS = 300;
const encoder = new TextEncoder();
const decoder = new TextDecoder();

export interface Entry<T> {
  key: string;
  value: T;
}

/** Reads and writes that take effect together, or not at all. Reads do not see the writes. */
export interface Transaction {
  get<T>(key: string): Promise<T | undefined>;
  set(key: string, value: unknown, expiresAt?: number): void;
  delete(key: string): void;
}

/** Values under text keys, with expiry and atomic updates, on any `Database`. */
export class Store {
  /** Told the size of each value that is written. */
  onWrite?: (key: string, bytes: number) => void;
  #turns = new Map<string, Promise<void>>();

  private constructor(readonly database: Database, private limits: Limits) {}

  /** Marks a new database with the format version, and refuses one that is newer. */
  static async open(database: Database, limits: Limits): Promise<Store> {
    const store = new Store(database, limits);
    try {
      await store.transact(async (tx) => {
        const format = await tx.get(FORMAT_KEY);
        if (format === undefined) tx.set(FORMAT_KEY, FORMAT_VERSION);
        else checkFormat(format);
      });
      return store;
    } catch (error) {
      await database.close();
      throw error;
    }
  }

  async get<T>(key: string): Promise<T | undefined> {
    return valueOf<T>(await this.database.get(key));
  }

  set(key: string, value: unknown, expiresAt?: number): Promise<void> {
    return this.transact((tx) => tx.set(key, value, expiresAt));
  }

  delete(key: string): Promise<void> {
    return this.transact((tx) => tx.delete(key));
  }

  /** The entries whose keys start with `prefix`, in order, from just past the key `after`. */
  async *list<T>(prefix: string, after?: string): AsyncIterable<Entry<T>> {
    for await (const row of this.rows(prefix, after)) {
      yield { key: row.key, value: decode<T>(decoder.decode(row.value)) };
    }
  }

  /** As `list`, without decoding. */
  async *rows(prefix: string, after?: string): AsyncIterable<Row> {
    const isPast = after !== undefined && Buffer.from(after).compare(Buffer.from(prefix)) > 0;
    if (isPast && !after.startsWith(prefix)) return;
    const start = isPast ? after : prefix;
    for await (const row of this.database.list(start, prefix + LAST_CHARACTER)) {
      if (row.key !== after && isLive(row)) yield row;
    }
  }

  /** Runs `change`, again if need be, until nothing that it read has changed under it. */
  async transact<T>(change: (tx: Transaction) => T | Promise<T>): Promise<T> {
    let endTurn: (() => void) | undefined;
    try {
      for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
        const checks = new Map<string, string | undefined>();
        const writes = new Map<string, Write>();
        const tx: Transaction = {
          get: async <V>(key: string) => {
            // Rivals in this process queue up on the first key that they read, and do not collide.
            if (!endTurn) await this.#takeTurn(key, (end) => endTurn = end);
            const row = await this.database.get(key);
            if (!checks.has(key)) checks.set(key, row?.version);
            return valueOf<V>(row);
          },
          set: (key, value, expiresAt) => {
            writes.set(key, { key, value: this.#bytesOf(value), expiresAt });
          },
          delete: (key) => void writes.set(key, { key }),
        };
        let result: T;
        try {
          result = await change(tx);
        } catch (error) {
          // It may have objected to a state that never was: one key's past and another's present.
          if (checks.size > 1 && !await this.database.commit(checks, [])) continue;
          throw error;
        }
        if (writes.size === 0) return result;
        if (await this.database.commit(checks, [...writes.values()])) {
          for (const { key, value } of writes.values()) this.onWrite?.(key, value?.length ?? 0);
          return result;
        }
        await backOff(attempt);
      }
      throw new Error(`An update lost to other writers ${ATTEMPTS} times in a row.`);
    } finally {
      endTurn?.();
    }
  }

  #takeTurn(key: string, onEnd: (end: () => void) => void): Promise<void> | undefined {
    const previous = this.#turns.get(key);
    const { promise, resolve } = Promise.withResolvers<void>();
    this.#turns.set(key, promise);
    onEnd(() => {
      if (this.#turns.get(key) === promise) this.#turns.delete(key);
      resolve();
    });
    return previous;
  }

  #bytesOf(value: unknown): Uint8Array {
    const bytes = encoder.encode(encode(value));
    if (bytes.length <= this.limits.maxValueBytes) return bytes;
    const limit = nameLimit(this.limits, "maxValueBytes");
    throw new ToolError(`A value of ${bytes.length} bytes is too large to store (${limit}).`);
  }
}

function valueOf<T>(row: Row | undefined): T | undefined {
  return row && isLive(row) ? decode<T>(decoder.decode(row.value)) : undefined;
}
