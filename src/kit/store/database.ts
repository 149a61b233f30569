import { messageOf } from "../errors.ts";

/** Sorts after every character of a key, so `prefix + LAST_CHARACTER` ends a range. */
export const LAST_CHARACTER = "\u{10FFFF}";

/** One stored value. `version` changes with every write. */
export interface Row {
  key: string;
  value: Uint8Array;
  version: string;
  expiresAt?: number;
}

/** Sets a key, or deletes it if there is no `value`. */
export interface Write {
  key: string;
  value?: Uint8Array;
  expiresAt?: number;
}

/**
 * What the store needs of a database. Reads may return expired rows, with any value: the store
 * hides them.
 */
export interface Database {
  get(key: string): Promise<Row | undefined>;
  /** The rows with `start <= key < end`, in the order of their keys' UTF-8 bytes. */
  list(start: string, end: string): AsyncIterable<Row>;
  /** Every row, as it was at one moment, whatever is written while they are read. */
  snapshot(): AsyncIterable<Row>;
  /**
   * Makes all the writes or none. Returns false, having made none, if a checked key does not have
   * the given version (`undefined` for "absent").
   */
  commit(checks: ReadonlyMap<string, string | undefined>, writes: Write[]): Promise<boolean>;
  /** Frees the space of what has expired. */
  sweep(): Promise<void>;
  close(): Promise<void>;
}

/** The database could not be reached. A write that ends in this may or may not have been made. */
export class StoreOutage extends Error {
  override name = "StoreOutage";

  constructor(cause: unknown) {
    // When every address of a host refuses, the error has a code and no message.
    super(messageOf(cause) || Object(cause).code, { cause });
  }
}

/** False once a row's time is up. */
export function isLive({ expiresAt }: { expiresAt?: number }): boolean {
  return expiresAt === undefined || expiresAt > Date.now();
}
