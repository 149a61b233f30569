import { setTimeout as delay } from "node:timers/promises";

/** Waits for a random time that grows with `attempt`, so that rivals stop colliding. */
export function backOff(attempt: number, maxMs = 50): Promise<void> {
  return delay(Math.random() * Math.min(2 ** attempt, maxMs));
}
