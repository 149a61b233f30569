import { ErrorCode, type Fault, MissingCapability, RpcError, ToolError } from "../errors.ts";
import { toBlock } from "../features/content.ts";
import type { Kind } from "../features/handler.ts";
import type { JsonObject } from "../json.ts";
import { logFailure } from "../log.ts";
import type { Journal } from "../runs/journal.ts";
import type { Pause } from "../runs/run.ts";
import type { Runtime } from "../runtime.ts";
import { maskKnown } from "../secrets.ts";
import type { Call } from "./pipeline.ts";

/** How a request is answered. */
export type Ending = { result: JsonObject } | { error: Fault };

/** How one pass through a handler comes out. */
export type Outcome =
  | Ending
  /** The handler is waiting for something. */
  | { pause: Pause; journal: Journal }
  /** The answer will come from the stored run with this id. */
  | { join: string }
  /** It was cancelled, lost its lease, or was cut off by a shutdown. */
  | { interrupted: true };

/** Thrown by a handler of the kit's own, to answer with a stored run. */
export class Join extends Error {
  constructor(readonly runId: string) {
    super();
  }
}

/** A failure in the form that suits the feature: a model reads a tool's, a host reads the rest. */
export function failure(kind: Kind, message: string, code: number = ErrorCode.internal): Ending {
  if (kind !== "tool") return { error: { code, message } };
  return { result: { content: [toBlock(message)], isError: true } };
}

/** What the client is told of a thrown error. Only text that was written for it gets through. */
export function outcomeOfError(runtime: Runtime, call: Call, error: unknown): Outcome {
  const { kind, client } = call;
  if (error instanceof Join) return { join: error.runId };
  if (error instanceof ToolError || (error instanceof MissingCapability && client.era === "2025")) {
    const message = maskKnown(error.message, runtime.env.secrets);
    return failure(kind, message.slice(0, runtime.limits.maxResultChars), ErrorCode.invalidParams);
  }
  if (error instanceof RpcError) return { error: error.fault };
  const reference = logFailure(runtime.log, `A ${kind} failed`, error);
  return failure(kind, `The ${kind} failed. The server's log has the cause under ${reference}.`);
}

/** One word for the call log. */
export function summarize(outcome: Outcome): string {
  if ("result" in outcome) return outcome.result.isError ? "error" : "ok";
  if ("error" in outcome) return "error";
  return "pause" in outcome ? "paused" : "join" in outcome ? "joined" : "interrupted";
}
