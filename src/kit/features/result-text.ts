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
export function cleanJson(value: unknown): string {
  return JSON.stringify(value, (_key, inner) => {
    if (typeof inner === "string") return cleanText(inner);
    if (typeof inner === "bigint") return String(inner);
    if (inner instanceof Map) return Object.fromEntries(inner);
    if (inner instanceof Set) return [...inner];
    return inner instanceof Uint8Array ? Buffer.from(inner).toString("base64") : inner;
  }) ?? "null";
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
