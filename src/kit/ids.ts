import { Buffer } from "node:buffer";
import { isObject } from "./json.ts";

/** 128 random bits, as 22 characters that are safe in a URL, a header and a store key. */
export function randomId(): string {
  return Buffer.from(crypto.getRandomValues(new Uint8Array(16))).toString("base64url");
}

/** A hash of `text`, in the same form as `randomId`. */
export function digest(text: string): string {
  // Not imported, because loading it would add a twentieth to the time that start-up takes.
  const { createHash } = globalThis.process.getBuiltinModule("node:crypto");
  return createHash("sha256").update(text).digest("base64url").slice(0, 22);
}

/** A hash of a JSON value that does not depend on the order of its keys. */
export function fingerprint(value: unknown): string {
  return digest(JSON.stringify(value, (_key, inner) => isObject(inner) ? sorted(inner) : inner));
}

function sorted(object: object): object {
  return Object.fromEntries(Object.entries(object).sort(([a], [b]) => a < b ? -1 : 1));
}
