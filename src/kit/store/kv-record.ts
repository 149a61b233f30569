// Deno KV keeps bytes as they are, but anything else in V8's format, which an older Deno cannot
// read. A store is shared between versions: a laptop issues tokens into Deno Deploy's.
import { Buffer } from "node:buffer";

const NEWLINE = 10;

/** One line of JSON for the fields, then the bytes of `value`. */
export function packRecord(fields: object, value: Uint8Array = new Uint8Array()): Uint8Array {
  const line = Buffer.from(`${JSON.stringify(fields)}\n`);
  // Not a Buffer, which may be a view of a larger one.
  const bytes = new Uint8Array(line.length + value.length);
  bytes.set(line);
  bytes.set(value, line.length);
  return bytes;
}

export function unpackRecord<Fields>(bytes: Uint8Array): Fields & { value: Uint8Array } {
  const end = bytes.indexOf(NEWLINE);
  const line = Buffer.from(bytes.buffer, bytes.byteOffset, end).toString();
  return { ...JSON.parse(line), value: bytes.subarray(end + 1) };
}
