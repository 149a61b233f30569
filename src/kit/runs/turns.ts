import { setImmediate } from "node:timers/promises";

/**
 * Lets results reach a handler one at a time, lowest number first. Parallel branches and races
 * then go the same way on a replay, where every result is ready at once. A number that nobody
 * asks for is not waited for, so a handler that takes another path does not hang.
 */
export class Turns {
  #queue: { number: number; go: () => Promise<unknown> }[] = [];

  /** Settles as `ready` does, but not before the lower numbers that are waiting. */
  take(number: number, ready: Promise<void> = Promise.resolve()): Promise<void> {
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    // Its failure is passed on when its turn comes.
    ready.catch(() => {});
    const index = this.#queue.findLastIndex((other) => other.number < number) + 1;
    this.#queue.splice(index, 0, { number, go: () => ready.then(resolve, reject) });
    if (this.#queue.length === 1) this.#serve();
    return promise;
  }

  async #serve(): Promise<void> {
    while (this.#queue.length > 0) {
      // This gives the handler time to act on the last result, and to ask for its next.
      await setImmediate();
      const [next] = this.#queue;
      await next.go();
      this.#queue.splice(this.#queue.indexOf(next), 1);
    }
  }
}
