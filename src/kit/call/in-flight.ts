import type { Pass } from "./pipeline.ts";

const TICK_MS = 50;

/** The calls that are waiting on something. One timer serves all their deadlines. */
export class InFlight {
  /** Requests that are waiting on a stored run. They count as calls, and keep their own time. */
  following = 0;
  #passes = new Set<Pass>();
  #timer?: ReturnType<typeof setInterval>;

  get size(): number {
    return this.#passes.size + this.following;
  }

  add(pass: Pass): void {
    this.#passes.add(pass);
    this.#timer ??= setInterval(() => this.#tick(), TICK_MS);
  }

  delete(pass: Pass): void {
    this.#passes.delete(pass);
  }

  interruptAll(): void {
    for (const pass of this.#passes) pass.interrupt();
    this.#tick();
  }

  #tick(): void {
    const now = performance.now();
    for (const pass of this.#passes) pass.tick(now);
    if (this.#passes.size > 0) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
  }
}
