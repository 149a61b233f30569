import { setTimeout as delay } from "node:timers/promises";
import { type Log, logFailure } from "../log.ts";
import type { MaybePromise } from "../maybe-promise.ts";
import type { Store } from "./store.ts";

// Deno KV's `watch` does not see other processes, and Deno Deploy promises no push, so we poll.
const POLL_MS = 250;
const BATCH_MS = 20;
const KEEP_MS = 5 * 60_000;
const MAX_UNSENT = 20_000;
const HEAD = "feed/head";
const BATCHES = "feed/batch/";

/** A batch's number, and an event's place in it. */
export type Position = readonly [batch: number, index: number];

export interface FeedEvent {
  topic: string;
  subject: string;
  position: Position;
}

/** The topic that says that events were missed, so anything may have changed. */
export const GAP = "gap";

type Listener = (event: FeedEvent) => MaybePromise<void>;

/**
 * Tells every process on a store, this one too, that a subject changed. All hear the events in one
 * order. Equal events that are published close together arrive as one.
 */
export class Feed {
  #listeners = new Map<string, Set<Listener>>();
  #unsent = new Map<string, [topic: string, subject: string]>();
  #sending?: Promise<void>;
  #reading = Promise.resolve();
  #timer?: ReturnType<typeof setTimeout>;
  #failing = false;
  #closed = false;

  private constructor(private store: Store, private log: Log, public position: Position) {}

  static async open(store: Store, log: Log): Promise<Feed> {
    const feed = new Feed(store, log, [await store.get<number>(HEAD) ?? 0, Infinity]);
    feed.#pollLater();
    return feed;
  }

  publish(topic: string, subject = ""): void {
    if (this.#unsent.size >= MAX_UNSENT) [topic, subject] = [GAP, ""];
    this.#unsent.set(`${topic} ${subject}`, [topic, subject]);
    if (!this.#closed) this.#sending ??= this.#sendAll();
  }

  /** Listens to a topic, and returns a function that stops. The next event waits for `listener`. */
  on(topic: string, listener: Listener): () => void {
    const listeners = this.#listeners.get(topic) ?? new Set();
    this.#listeners.set(topic, listeners.add(listener));
    return () => void listeners.delete(listener);
  }

  /** Gives `past` the events since `from`, then calls `caughtUp` before any newer one is heard. */
  replay(from: Position, past: Listener, caughtUp: () => void): Promise<void> {
    return this.#inTurn(async () => {
      await this.#poll();
      const [last] = this.position;
      let seen = from[1] === Infinity ? from[0] : from[0] - 1;
      for await (const event of this.#after(seen)) {
        const [batch, index] = event.position;
        if (batch > last) break;
        seen = batch;
        if (batch > from[0] || index > from[1]) await past(event);
      }
      if (seen !== last) await past({ topic: GAP, subject: "", position: this.position });
      caughtUp();
    });
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#timer);
    await this.#sending;
    await this.#reading;
  }

  async #sendAll(): Promise<void> {
    await null; // Let the rest of this turn's events join the batch.
    while (this.#unsent.size > 0) {
      const events = [...this.#unsent.values()];
      this.#unsent.clear();
      try {
        await this.store.transact(async (tx) => {
          const batch = (await tx.get<number>(HEAD) ?? 0) + 1;
          tx.set(HEAD, batch);
          tx.set(keyOf(batch), events, Date.now() + KEEP_MS);
        });
        await this.#inTurn(() => this.#poll());
      } catch (error) {
        this.#report(error);
        if (this.#closed) break;
        for (const [topic, subject] of events) this.publish(topic, subject);
      }
      if (!this.#closed) await delay(this.#failing ? POLL_MS : BATCH_MS);
    }
    this.#sending = undefined;
  }

  #pollLater(): void {
    if (this.#closed) return;
    this.#timer = setTimeout(async () => {
      await this.#inTurn(() => this.#poll()).catch((error) => this.#report(error));
      this.#pollLater();
    }, POLL_MS);
  }

  async #poll(): Promise<void> {
    const head = await this.store.get<number>(HEAD) ?? 0;
    this.#failing = false;
    if (head === this.position[0]) return;
    // The head goes back when the database is restored, or fails over to a replica that lagged.
    const wentBack = head < this.position[0];
    for await (const event of this.#after(this.position[0])) await this.#deliver(event);
    if (wentBack || this.position[0] < head) {
      await this.#deliver({ topic: GAP, subject: "", position: [head, Infinity] });
    }
    this.position = [this.position[0], Infinity];
  }

  async #deliver(event: FeedEvent): Promise<void> {
    this.position = event.position;
    for (const listener of this.#listeners.get(event.topic) ?? []) {
      try {
        await listener(event);
      } catch (error) {
        logFailure(this.log, `A listener for "${event.topic}" failed`, error);
      }
    }
  }

  async *#after(last: number): AsyncIterable<FeedEvent> {
    for await (const { key, value } of this.store.list<string[][]>(BATCHES, keyOf(last))) {
      const batch = Number(key.slice(BATCHES.length));
      if (batch !== last + 1) yield { topic: GAP, subject: "", position: [batch - 1, Infinity] };
      last = batch;
      for (const [index, [topic, subject]] of value.entries()) {
        yield { topic, subject, position: [batch, index] };
      }
    }
  }

  #inTurn(work: () => Promise<void>): Promise<void> {
    const done = this.#reading.then(work);
    this.#reading = done.catch(() => {});
    return done;
  }

  /** Logs an outage once, not at every poll. */
  #report(error: unknown): void {
    if (!this.#failing) logFailure(this.log, "The store cannot be reached", error);
    this.#failing = true;
  }
}

function keyOf(batch: number): string {
  return BATCHES + String(batch).padStart(16, "0");
}
