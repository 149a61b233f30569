import { ToolError } from "../../kit/mod.ts";

const WAITERS_PER_SLOT = 32;
/** Short, because a run that holds a slot may be waiting for the one that wants it. */
const MAX_WAIT_MS = 10_000;

/** Lets a few runs go at once, and a few more wait their turn. One caller gets half of each. */
export class Slots {
  /** The caller of each run in progress. */
  #running: string[] = [];
  #waiting = new Set<{ caller: string; admit(): void }>();
  #share: number;

  constructor(private size: number) {
    this.#share = Math.ceil(size / 2);
  }

  async hold<T>(caller: string, signal: AbortSignal, act: () => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    if (this.#hasRoomFor(caller)) this.#running.push(caller);
    else await this.#wait(caller, signal);
    try {
      signal.throwIfAborted();
      return await act();
    } finally {
      this.#running.splice(this.#running.indexOf(caller), 1);
      [...this.#waiting].find((one) => this.#hasRoomFor(one.caller))?.admit();
    }
  }

  #hasRoomFor(caller: string): boolean {
    const own = this.#running.filter((one) => one === caller);
    return this.#running.length < this.size && own.length < this.#share;
  }

  #wait(caller: string, signal: AbortSignal): Promise<void> {
    const busy = new ToolError(`The sandbox is busy (maxRuns is ${this.size}). Try again shortly.`);
    const room = this.size * WAITERS_PER_SLOT;
    const own = [...this.#waiting].filter((one) => one.caller === caller);
    if (this.#waiting.size >= room || own.length >= room / 2) throw busy;
    return new Promise((resolve, reject) => {
      const leave = (settle: () => void): void => {
        this.#waiting.delete(waiter);
        clearTimeout(timer);
        signal.removeEventListener("abort", cancel);
        settle();
      };
      const admit = (): void => {
        this.#running.push(caller);
        leave(resolve);
      };
      const waiter = { caller, admit };
      const cancel = (): void => leave(() => reject(signal.reason));
      const timer = setTimeout(() => leave(() => reject(busy)), MAX_WAIT_MS);
      signal.addEventListener("abort", cancel);
      this.#waiting.add(waiter);
    });
  }
}
