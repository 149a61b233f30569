import { inspect } from "node:util";

/** What the log learns of a call. It holds no argument value. */
export interface CallRecord {
  kind: string;
  name: string;
  caller: string;
  ms: number;
  outcome: string;
  argumentNames: string[];
}

/** The server's own log. */
export interface Log {
  call(record: CallRecord): void;
  event(level: "info" | "warning" | "error", message: string, fields?: object): void;
}

/** Logs an unexpected error with its stack and causes, and returns a reference to that entry. */
export function logFailure(log: Log, message: string, error: unknown): string {
  const reference = crypto.randomUUID().slice(0, 8);
  log.event("error", message, { reference, cause: describeError(error) });
  return reference;
}

/** Stack and causes. Other fields are left out: libraries hang requests and headers on them. */
export function describeError(error: unknown, depth = 0): string {
  if (!(error instanceof Error)) return typeof error === "string" ? error : inspect(error);
  const text = error.stack ?? error.message;
  return error.cause && depth < 4
    ? `${text}\nCaused by: ${describeError(error.cause, depth + 1)}`
    : text;
}
