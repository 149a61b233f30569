import QuickLRU from "quick-lru";

const WINDOW_MS = 60_000;

/** Counts what each key does in a minute, starting from its first act. */
export class RateLimit {
  #windows = new QuickLRU<string, { endsAt: number; count: number }>({ maxSize: 20_000 });

  constructor(readonly perMinute: number, private now: () => number = Date.now) {}

  /** Takes `count` from the key's allowance and gives 0, or gives the seconds to wait. */
  take(key: string, count = 1): number {
    const now = this.now();
    let window = this.#windows.get(key);
    if (!window || now >= window.endsAt) {
      this.#windows.set(key, window = { endsAt: now + WINDOW_MS, count: 0 });
    }
    if (window.count + count > this.perMinute) return Math.ceil((window.endsAt - now) / 1000);
    window.count += count;
    return 0;
  }
}
