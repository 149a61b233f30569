import { METHOD_NOT_FOUND, ProtocolError, SdkHttpError } from "@modelcontextprotocol/client";
import { messageOf, ToolError } from "../../kit/mod.ts";
import { type Link, NotConnected } from "./link.ts";
import { CUT_OFF } from "./transport.ts";

/** True if the upstream itself answered with this error. */
export function isAnswer(error: unknown): error is ProtocolError {
  return error instanceof ProtocolError && error.code !== CUT_OFF;
}

/** On 2026 this answer comes with HTTP 404, and the SDK leaves it unparsed. */
export function isUnknownMethod(error: unknown): boolean {
  if (isAnswer(error)) return error.code === METHOD_NOT_FOUND;
  return error instanceof SdkHttpError && error.status === 404 &&
    error.message.includes(String(METHOD_NOT_FOUND));
}

/** For the log: an error and what led to it. */
export function causeOf(error: unknown, depth = 0): string {
  const status = error instanceof SdkHttpError ? `HTTP ${error.status}. ` : "";
  const text = status + messageOf(error).slice(0, 500);
  const { cause } = Object(error);
  return cause && depth < 3 ? `${text} (${causeOf(cause, depth + 1)})` : text;
}

/** What a caller is told. Addresses and HTTP bodies go to the log alone. */
export function forCaller(error: unknown, link: Link): ToolError {
  const { name, ctx } = link;
  if (error instanceof ToolError) return error;
  if (isAnswer(error)) return new ToolError(link.withoutSecrets(error.message));
  ctx.log("warning", "A request to an upstream failed", { upstream: name, cause: causeOf(error) });
  const label = `The upstream "${name}"`;
  if (error instanceof NotConnected) {
    return new ToolError(`${label} cannot be reached, so nothing was done. Try again later.`);
  }
  if (error instanceof SdkHttpError && error.status < 500) {
    return new ToolError(`${label} turned this server's request away with HTTP ${error.status}.`);
  }
  const why = error instanceof RangeError || error instanceof ProtocolError
    ? error.message
    : "it gave no valid reply";
  return new ToolError(`${label} failed: ${why}. The call may or may not have had its effect.`);
}
