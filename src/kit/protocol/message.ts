import { ErrorCode, Refusal } from "../errors.ts";
import { nestsDeeperThan } from "../json.ts";
import { type Limits, nameLimit } from "../limits.ts";
import type { RequestId } from "./exchange.ts";

/** The JSON in one message. Throws if it is not JSON, or nests too deeply. */
export function parseMessage(text: string, limits: Limits): unknown {
  let message: unknown;
  try {
    message = JSON.parse(text);
  } catch {
    throw new Refusal(400, ErrorCode.parse, "The message is not valid JSON.");
  }
  // Each level takes two characters, so a short message needs no look.
  if (text.length > 2 * limits.maxNesting && nestsDeeperThan(message, limits.maxNesting)) {
    const limit = nameLimit(limits, "maxNesting");
    throw new BadMessage(`The message nests too deeply (${limit}).`, Object(message).id);
  }
  return message;
}

/** A message that cannot be served, though its id may be known. */
export class BadMessage extends Refusal {
  constructor(message: string, readonly id?: unknown, status = 400) {
    super(status, ErrorCode.invalidRequest, message);
  }
}

export function tooLarge(limits: Limits, id?: unknown): BadMessage {
  const limit = nameLimit(limits, "maxMessageBytes");
  return new BadMessage(`The message is too large (${limit}).`, id, 413);
}

export function isRequestId(id: unknown): id is RequestId {
  return typeof id === "string" || Number.isSafeInteger(id);
}
