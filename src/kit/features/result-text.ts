import { Buffer } from "node:buffer";
import { stripVTControlCharacters } from "node:util";

/**
 * Text that is fit for a model: no terminal codes, and no half of a character. Model APIs refuse
 * a lone surrogate, and go on refusing for as long as it is in the conversation.
 */
export function cleanText(text: string): string {
  const hasCodes = text.includes("\x1b") || text.includes("\x9b");
  return (hasCodes ? stripVTControlCharacters(text) : text).toWellFormed();
}

/** JSON with clean text, which keeps the values that `JSON.stringify` refuses or loses. */
export function cleanJson(value: unknown, clean: (text: string) => string = cleanText): string {
  return JSON.stringify(value, function (this: Record<string, unknown>, key, inner) {
    if (typeof inner === "string") return clean(inner);
    if (typeof inner === "bigint") return String(inner);
    if (typeof inner !== "object" || inner === null || Array.isArray(inner)) return inner;
    if (inner.constructor === Object && inner.type !== "Buffer") return inner;
    // By now, a Buffer's `toJSON` has made a list of numbers of it.
    const bytes = bytesIn(inner.type === "Buffer" ? this[key] : inner);
    if (bytes) return Buffer.from(bytes).toString("base64");
    if (inner instanceof Map) return Object.fromEntries(inner);
    if (inner instanceof Set) return [...inner];
    // JSON would have each as `{}`, and the call would seem to have gone well. They are named only
    // here, since Deno loads some of them on first use.
    const unread = [Promise, Response, Blob, ReadableStream, Iterator].find((type) =>
      inner instanceof type
    );
    if (!unread) return inner;
    throw new TypeError(`The result holds an unread ${unread.name}. Await or read it first.`);
  }) ?? "null";
}

/** `value` as bytes, if that is what it is. */
export function bytesIn(value: unknown): Uint8Array | undefined {
  if (value instanceof ArrayBuffer) return new Uint8Array(value);
  return value instanceof Uint8Array ? value : undefined;
}

/** A tool's result for data that has passed its `output`. The data keeps its terminal codes. */
export function structuredResult(data: unknown): { content: object[]; structuredContent: unknown } {
  let text = JSON.stringify(data);
  // JSON escapes both of the things that `cleanText` looks for, so most text needs no second look.
  if (text.includes("\\u") || text.includes("\x9b")) {
    data = JSON.parse(
      text,
      (_key, inner) => typeof inner === "string" ? inner.toWellFormed() : inner,
    );
    text = cleanJson(data);
  }
  return { content: [{ type: "text", text }], structuredContent: data };
}
