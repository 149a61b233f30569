import { setTimeout as delay } from "node:timers/promises";

/** Polls until `check` gives something truthy, and returns that. */
export async function until(check, what = String(check), timeoutMs = 30_000) {
  for (const end = Date.now() + timeoutMs; Date.now() < end; await delay(20)) {
    const value = await check();
    if (value) return value;
  }
  throw new Error(`Timed out waiting for: ${what}`);
}
