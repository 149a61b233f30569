import type { ContentBlock } from "@modelcontextprotocol/client";
import { Buffer } from "node:buffer";
import { stripVTControlCharacters } from "node:util";
import type { JsonObject } from "../json.ts";

// These are classes so that data which merely looks like content can never pass for it.

/** One piece of a result that is not plain text. */
export class Content {
  constructor(readonly block: ContentBlock) {}
}

/** A protocol result that the author has built. */
export class RawResult {
  constructor(readonly result: JsonObject) {}
}

/** An image, from bytes or base64. */
export function image(data: Uint8Array | string, mimeType: string): Content {
  return new Content({ type: "image", data: base64(data), mimeType });
}

/** A sound, from bytes or base64. */
export function audio(data: Uint8Array | string, mimeType: string): Content {
  return new Content({ type: "audio", data: base64(data), mimeType });
}

/** A link to a resource that the client may read. */
export function link(
  uri: string,
  details: { name?: string; description?: string; mimeType?: string } = {},
): Content {
  return new Content({ type: "resource_link", uri, name: uri, ...details });
}

/** A resource's contents, inside the result. */
export function embedded(uri: string, body: string | Uint8Array, mimeType?: string): Content {
  return new Content({ type: "resource", resource: resourceContents(uri, body, mimeType) });
}

/** Sends `result` to the client as it is, but for the check of a tool's `output`. */
export function rawResult(result: JsonObject): RawResult {
  return new RawResult(result);
}

/** Content as it is; a string as text; anything else as JSON text. */
export function toBlock(value: unknown): ContentBlock {
  if (value instanceof Content) return value.block;
  if (typeof value !== "string") return { type: "text", text: JSON.stringify(value) };
  const hasCodes = value.includes("\x1b") || value.includes("\x9b");
  return { type: "text", text: hasCodes ? stripVTControlCharacters(value) : value };
}

/** A resource's body in the protocol's form: text, bytes, or else JSON. */
export function resourceContents(
  uri: string,
  body: unknown,
  mimeType?: string,
): { uri: string; mimeType: string } & ({ text: string } | { blob: string }) {
  if (typeof body === "string") return { uri, mimeType: mimeType ?? "text/plain", text: body };
  if (body instanceof Uint8Array) {
    return { uri, mimeType: mimeType ?? "application/octet-stream", blob: base64(body) };
  }
  return { uri, mimeType: mimeType ?? "application/json", text: JSON.stringify(body) };
}

function base64(data: Uint8Array | string): string {
  return typeof data === "string" ? data : Buffer.from(data).toString("base64");
}
