import { Buffer } from "node:buffer";
import { ToolError } from "../errors.ts";
import { preview } from "../json.ts";
import type { Entry, Store, Transaction } from "./store.ts";

const MAX_KEY_BYTES = 1024;
const MAX_KEYS = 64;

export interface WriteOptions {
  /** Forget the value after this long. Without it, the value is kept for good. */
  ttlMs?: number;
}

/** A part of the store that reaches nothing outside itself. `undefined` stands for "absent". */
export interface Space {
  get<T>(key: string): Promise<T | undefined>;
  set(key: string, value: unknown, options?: WriteOptions): Promise<void>;
  delete(key: string): Promise<void>;
  /** The entries whose keys start with `prefix`, in key order. To page, pass the last key seen. */
  list<T>(prefix?: string, options?: { limit?: number; after?: string }): Promise<Entry<T>[]>;
  /** Replaces a value atomically and returns the new one. `change` may run more than once. */
  update<T>(key: string, change: (old: T | undefined) => T, options?: WriteOptions): Promise<T>;
  /** As `update`, for up to 64 keys that change together. */
  updateMany<T extends unknown[]>(
    keys: string[],
    change: (old: { [K in keyof T]: T[K] | undefined }) => T,
    options?: WriteOptions,
  ): Promise<T>;
}

/** Called as a write begins. It throws to refuse it, or returns a check for its transaction. */
export type WriteGuard = () => (tx: Transaction) => Promise<void>;

/** The part of `store` under `root`. */
export function space(store: Store, root: string, guard?: WriteGuard): Space {
  const path = (key: string): string => root + checkKey(key);

  async function write<T extends unknown[]>(
    keys: string[],
    values: (tx: Transaction, paths: string[]) => T | Promise<T>,
    { ttlMs }: WriteOptions = {},
  ): Promise<T> {
    if (keys.length > MAX_KEYS) throw new RangeError(`One update takes up to ${MAX_KEYS} keys.`);
    if (ttlMs !== undefined && !(ttlMs > 0 && ttlMs < 2 ** 48)) {
      throw new RangeError(`ttlMs must be a positive number of milliseconds, not ${ttlMs}.`);
    }
    const paths = keys.map(path);
    // Only one of its two new values could be kept, and a transfer to itself would make money.
    const twice = keys.find((key, i) => keys.indexOf(key) !== i);
    if (twice !== undefined) {
      throw new ToolError(`One update names the key ${preview(twice)} twice.`);
    }
    const check = guard?.();
    return await store.transact(async (tx) => {
      const next = await values(tx, paths);
      await check?.(tx);
      const expiresAt = ttlMs && Math.ceil(Date.now() + ttlMs);
      paths.forEach((key, i) => {
        if (next[i] === undefined) tx.delete(key);
        else tx.set(key, next[i], expiresAt);
      });
      return next;
    });
  }

  const updateMany: Space["updateMany"] = (keys, change, options) =>
    write(keys, async (tx, paths) => {
      const old = [];
      for (const key of paths) old.push(await tx.get(key));
      // The caller's type argument is its word for what it stored under these keys.
      const next = change(old as Parameters<typeof change>[0]);
      if (Array.isArray(next) && next.length === keys.length) return next;
      throw new TypeError("updateMany's function must return an array with a value for each key.");
    }, options);

  return {
    get: async (key) => await store.get(path(key)),
    set: async (key, value, options) => void await write([key], () => [value], options),
    delete: async (key) => void await write([key], () => [undefined]),
    async list<T>(
      prefix = "",
      { limit = Infinity, after }: { limit?: number; after?: string } = {},
    ) {
      const entries: Entry<T>[] = [];
      const from = after === undefined ? undefined : path(after);
      for await (const { key, value } of store.list<T>(path(prefix), from)) {
        if (entries.length >= limit) break;
        entries.push({ key: key.slice(root.length), value });
      }
      return entries;
    },
    update: async <T>(key: string, change: (old?: T) => T, options?: WriteOptions) =>
      (await updateMany<[T]>([key], ([old]) => [change(old)], options))[0],
    updateMany,
  };
}

function checkKey(key: string): string {
  if (typeof key !== "string") throw new TypeError(`A store key is a string, not ${preview(key)}.`);
  // Databases differ in what they make of these, and two such keys could become one.
  if (key.includes("\0") || key.includes("\u{10FFFF}") || !key.isWellFormed()) {
    throw new ToolError(`The key ${preview(key)} has a character that cannot be stored.`);
  }
  if (Buffer.byteLength(key) <= MAX_KEY_BYTES) return key;
  throw new ToolError(`The key ${preview(key)} is longer than ${MAX_KEY_BYTES} bytes.`);
}
