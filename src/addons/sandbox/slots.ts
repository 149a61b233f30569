import { ToolError } from "../../kit/mod.ts";

const WAITERS_PER_SLOT = 32;
/** Short, because a run that holds a slot may be waiting for the one that wants it. */
const MAX_WAIT_MS = 10_000;

/** Lets a few runs go at once, and a few more wait their turn. */
export class Slots {
  #taken = 0;
  #waiting = new Set<() => void>();

  constructor(private size: number) {}

  async hold<T>(signal: AbortSignal, act: () => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    if (this.#taken < this.size) this.#taken++;
    else await this.#wait(signal);
    try {
      signal.throwIfAborted();
      return await act();
    } finally {
      const [next] = this.#waiting;
      if (next) next();
      else this.#taken--;
    }
  }

  #wait(signal: AbortSignal): Promise<void> {
    const busy = new ToolError(`The sandbox is busy (maxRuns is ${this.size}). Try again shortly.`);
    if (this.#waiting.size >= this.size * WAITERS_PER_SLOT) throw busy;
    return new Promise((resolve, reject) => {
      const leave = (settle: () => void): void => {
        this.#waiting.delete(admit);
        clearTimeout(timer);
        signal.removeEventListener("abort", cancel);
        settle();
      };
      const admit = (): void => leave(resolve);
      const cancel = (): void => leave(() => reject(signal.reason));
      const timer = setTimeout(() => leave(() => reject(busy)), MAX_WAIT_MS);
      signal.addEventListener("abort", cancel);
      this.#waiting.add(admit);
    });
  }
}
