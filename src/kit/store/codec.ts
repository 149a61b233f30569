import { DevalueError, parse, stringify, type StringifyOptions } from "devalue";

// A view would be stored with the whole of its buffer, which may be huge or hold another's data.
const operations: StringifyOptions["operations"] = {
  viewInfo({ buffer, byteOffset, byteLength, length }) {
    if (byteLength < buffer.byteLength) buffer = buffer.slice(byteOffset, byteOffset + byteLength);
    return { buffer, byteOffset: 0, byteLength, length, bufferByteLength: byteLength };
  },
};

/** A value as text that keeps `Date`, `bigint`, `Map`, `Set`, bytes and `undefined`. */
export function encode(value: unknown): string {
  // This is what devalue would write, many times faster for a long text.
  if (typeof value === "string") return JSON.stringify([value]);
  try {
    const text = stringify(value, undefined, { operations });
    // devalue spends six bytes on each "<", and UTF-8 cannot hold half of a surrogate pair.
    const isPlain = !text.includes("\\u003C") && text.isWellFormed();
    return isPlain ? text : JSON.stringify(JSON.parse(text));
  } catch (error) {
    if (!(error instanceof DevalueError)) throw error;
    throw new TypeError(`Only plain data can be stored: ${error.message} at value${error.path}`);
  }
}

/** The value that `encode` was given. `T` is the reader's word for what was written. */
export function decode<T>(text: string): T {
  return parse(text);
}
