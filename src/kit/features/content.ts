import type { ContentBlock } from "@modelcontextprotocol/client";
import { Buffer } from "node:buffer";
import type { JsonObject } from "../json.ts";
import { bytesIn, cleanJson, cleanText } from "./result-text.ts";

// These are classes so that data which merely looks like content can never pass for it.

/** One piece of a result that is not plain text. */
export class Content {
  constructor(readonly block: ContentBlock) {}
}

/** A protocol result that the author has built. */
export class RawResult {
  constructor(readonly result: JsonObject) {}
}

/** An image, from bytes, base64 or a data URL. */
export function image(data: Uint8Array | string, mimeType: string): Content {
  return new Content({ type: "image", data: base64(data), mimeType });
}

/** A sound, from bytes, base64 or a data URL. */
export function audio(data: Uint8Array | string, mimeType: string): Content {
  return new Content({ type: "audio", data: base64(data), mimeType });
}

/** A link to a resource that the client may read. */
export function link(
  uri: string,
  details: { name?: string; description?: string; mimeType?: string } = {},
): Content {
  return new Content({ type: "resource_link", uri, ...details, name: details.name ?? uri });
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
  return { type: "text", text: typeof value === "string" ? cleanText(value) : cleanJson(value) };
}

/** A resource's body in the protocol's form: text, bytes, or else JSON. */
export function resourceContents(
  uri: string,
  body: unknown,
  mimeType?: string,
): { uri: string; mimeType: string } & ({ text: string } | { blob: string }) {
  if (typeof body === "string") {
    return { uri, mimeType: mimeType ?? "text/plain", text: body.toWellFormed() };
  }
  const bytes = bytesIn(body);
  if (bytes) return { uri, mimeType: mimeType ?? "application/octet-stream", blob: base64(bytes) };
  return { uri, mimeType: mimeType ?? "application/json", text: cleanJson(body) };
}

function base64(data: Uint8Array | string): string {
  if (typeof data !== "string") return Buffer.from(data).toString("base64");
  // Clients take only plain base64: not a data URL, the URL-safe alphabet or broken lines.
  return Buffer.from(data.replace(/^data:[^,]*;base64,/, ""), "base64").toString("base64");
}
