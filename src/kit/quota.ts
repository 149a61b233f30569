import QuickLRU from "quick-lru";
import { ToolError } from "./errors.ts";
import { type Limits, nameLimit } from "./limits.ts";
import type { Store } from "./store/store.ts";

const ROW_OVERHEAD = 100;
const TRUSTED_MS = 60_000;

/** The start of the key of every record that the kit keeps for one caller. */
export function ownedBy(owner: string): string {
  return `own/${owner}/`;
}

/**
 * An estimate of one sum over the store. An exact counter would make all of a caller's writes
 * queue on one key, so this counts the writes of this process, and recounts from time to time.
 */
class Tally {
  value = 0;
  #validUntil = 0;
  #restUntil = 0;
  #counting?: Promise<void>;

  constructor(private count: () => Promise<number>) {}

  async isBelow(limit: number): Promise<boolean> {
    const now = Date.now();
    if (now >= (this.value < limit ? this.#validUntil : this.#restUntil)) {
      this.#counting ??= this.#recount().finally(() => this.#counting = undefined);
      this.#counting.catch(() => {});
    }
    if (this.value >= limit) await this.#counting;
    return this.value < limit;
  }

  async #recount(): Promise<void> {
    const [started, before] = [Date.now(), this.value];
    const counted = await this.count();
    this.value = counted + Math.max(0, this.value - before);
    // Counting takes a small share of the time, however much there is to count.
    const took = Date.now() - started;
    this.#restUntil = Date.now() + 10 * took;
    this.#validUntil = Date.now() + Math.max(TRUSTED_MS, 100 * took);
  }
}

/** Bounds what one caller can make the kit keep. */
export class Quota {
  #usage = new QuickLRU<string, { bytes: Tally; runs: Tally }>({ maxSize: 5000 });

  constructor(private store: Store, private limits: Limits) {
    store.onWrite = (key, bytes) => {
      const [area, owner, kind] = key.split("/", 3);
      const usage = area === "own" && this.#usage.peek(owner);
      if (!usage) return;
      if (bytes > 0) usage.bytes.value += bytes + ROW_OVERHEAD;
      // A run may end here that was counted by another process.
      if (kind === "live" && bytes === 0) usage.runs.value = Math.max(0, usage.runs.value - 1);
    };
  }

  /** True while more may be stored for `owner`. */
  hasRoom(owner: string): Promise<boolean> {
    return this.#of(owner).bytes.isBelow(this.limits.maxCallerBytes);
  }

  /** Counts one more run for `owner`, or throws if there is no room for it. */
  async admitRun(owner: string): Promise<void> {
    if (!await this.hasRoom(owner)) {
      const limit = nameLimit(this.limits, "maxCallerBytes");
      throw new ToolError(`Too much is stored for you (${limit}). Wait for some of it to expire.`);
    }
    const { runs } = this.#of(owner);
    await runs.isBelow(this.limits.maxLiveRuns);
    // Checked again with no await before the increment, so that a burst cannot slip through.
    if (runs.value < this.limits.maxLiveRuns) return void runs.value++;
    const limit = nameLimit(this.limits, "maxLiveRuns");
    throw new ToolError(`You have too many unfinished tasks and questions (${limit}).`);
  }

  #of(owner: string): { bytes: Tally; runs: Tally } {
    let usage = this.#usage.get(owner);
    if (!usage) {
      const sum = (prefix: string, weigh: (bytes: number) => number): Tally =>
        new Tally(async () => {
          let total = 0;
          for await (const { value } of this.store.rows(prefix)) total += weigh(value.length);
          return total;
        });
      usage = {
        bytes: sum(ownedBy(owner), (bytes) => bytes + ROW_OVERHEAD),
        runs: sum(`${ownedBy(owner)}live/`, () => 1),
      };
      this.#usage.set(owner, usage);
    }
    return usage;
  }
}
