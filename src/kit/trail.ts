import { ToolError } from "./errors.ts";
import { TRAIL } from "./features/source.ts";

// A trail holds the ids of the servers that something has passed through. A mounted feature carries
// one from its origin towards the client, and a request carries one the other way.

const MAX_HOPS = 8;

export class LoopError extends ToolError {
  constructor(problem = "it would lead back to a server that it came through") {
    super(`Refused as a loop: ${problem}.`);
  }
}

/** The trail in a `_meta`, which anyone may have written. */
export function trailOf(meta: Record<string, unknown> | undefined): string[] {
  const trail = meta?.[TRAIL];
  if (!Array.isArray(trail)) return [];
  return trail.slice(0, MAX_HOPS).filter((id) => typeof id === "string" && id.length <= 64);
}

/** Adds this server to a trail. Throws if it is on it already, or if the `next` server is. */
export function extendTrail(trail: string[], ownId: string, next?: string): string[] {
  if (trail.some((id) => id === ownId || id === next)) throw new LoopError();
  if (trail.length >= MAX_HOPS) throw new LoopError(`it has passed through ${MAX_HOPS} servers`);
  return [...trail, ownId];
}
