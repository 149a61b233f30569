import { messageOf, RpcError, ToolError } from "../errors.ts";
import { maskSecrets } from "../secrets.ts";
import { decode, encode } from "../store/codec.ts";

interface Failure {
  name: string;
  message: string;
  code?: unknown;
  shown: "text" | "fault" | "no";
}

/** A step's value as the journal keeps it. An instance of a class keeps its own fields alone. */
export function encodeValue(value: unknown): string {
  return encode({ value: structuredClone(value) });
}

/** A step's failure as the journal keeps it, so that a replay takes the same turn. */
export function encodeFailure(error: unknown, secrets: Iterable<string>): string {
  const { name = "Error", code } = Object(error);
  const shown = error instanceof ToolError ? "text" : error instanceof RpcError ? "fault" : "no";
  const message = shown === "no" ? maskSecrets(messageOf(error), secrets) : messageOf(error);
  const isPlain = typeof code === "string" || typeof code === "number";
  return encode({ failure: { name, message, code: isPlain ? code : undefined, shown } });
}

/** Returns the value or throws the failure, in the same form on the first pass as on a replay. */
export function revive<T>(encoded: string, cause?: unknown): T {
  const { value, failure } = decode<{ value: T; failure?: Failure }>(encoded);
  if (!failure) return value;
  const { name, message, code, shown } = failure;
  if (shown === "fault") throw new RpcError(Number(code), message);
  const error = new (shown === "text" ? ToolError : Error)(message, { cause });
  throw Object.assign(error, { name, code });
}
