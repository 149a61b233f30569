import type { Resumable } from "../../kit/call/client.ts";
import { randomId } from "../../kit/ids.ts";
import type { RequestId } from "../../kit/protocol/exchange.ts";
import { ownedBy } from "../../kit/quota.ts";
import type { Runtime } from "../../kit/runtime.ts";
import { inBatches } from "../../kit/store/batches.ts";
import type { HttpSession } from "./sessions.ts";
import type { Sse } from "./sse.ts";

const BATCH_MS = 25;

/** The state of one stored stream. */
export interface StreamHead {
  requestId?: RequestId;
  progressToken?: unknown;
  /** Who may add to the stream. To take it over is to change this. */
  writer: string;
  /** When the writer was last known to be alive, or 0 if it has left. */
  at: number;
  /** How many events are stored. */
  count: number;
  runId?: string;
  asked: string[];
  done?: boolean;
}

/** The key of a stream's head. Its batches are below it, each named for its last event. */
export function streamKey(session: HttpSession, streamId: string): string {
  return `${ownedBy(session.owner)}stream/${session.key}/${streamId}`;
}

export function batchKey(streamKey: string, lastEvent: number): string {
  return `${streamKey}/${String(lastEvent).padStart(10, "0")}`;
}

/** Sends the reply stream of a 2025 request, and keeps it in the store for a client that drops. */
export class EventLog implements Resumable {
  readonly asked: Set<string>;
  #key: string;
  #unsaved: string[] = [];
  /** Events that wait to be sent until a question ahead of them is safely stored. */
  #held: [data: string, number: number][] = [];
  #count: number;
  #isStored: boolean;
  #isLost = false;
  #isHandedOver = false;
  #timer?: ReturnType<typeof setTimeout>;
  #saving = Promise.resolve();

  /** To go on with a stream that has been taken over, pass its id and its head. */
  constructor(
    private runtime: Runtime,
    private session: HttpSession,
    private sse: Sse,
    private head: StreamHead,
    private streamId?: string,
  ) {
    this.#isStored = streamId !== undefined;
    this.#key = streamKey(session, this.streamId ??= randomId());
    this.#count = head.count;
    this.asked = new Set(head.asked);
    if (!this.#isStored && session.takesEmptyEvents) sse.prime(`${this.streamId}.0`);
    this.touch();
  }

  send(data: string, isQuestion = false): void {
    this.#unsaved.push(data);
    const number = ++this.#count;
    if (isQuestion || this.#held.length > 0) this.#held.push([data, number]);
    else this.sse.send(data, `${this.streamId}.${number}`);
    if (isQuestion) this.#save();
    else this.touch();
  }

  /** Ends the stream, with the reply if there is one. */
  async end(reply?: string): Promise<void> {
    if (this.#isHandedOver) return await this.#saving;
    if (reply !== undefined) this.send(reply);
    this.head.done = true;
    if (this.#held.length === 0) this.sse.close();
    await this.#save();
    this.sse.close();
  }

  /** Saves soon, which also shows readers that the writer is alive. */
  touch(): void {
    this.#timer ??= setTimeout(() => this.#save(), BATCH_MS);
  }

  bind(runId: string): void {
    this.head.runId = runId;
    this.touch();
  }

  async isCurrent(): Promise<boolean> {
    // While the client is still here, nobody has reason to take over.
    if (this.sse.isOpen || !this.#isStored) return true;
    return (await this.runtime.store.get<StreamHead>(this.#key))?.writer === this.head.writer;
  }

  handOver(): void {
    if (this.#count === 0 && !this.session.takesEmptyEvents) return;
    this.#save().then(() => this.sse.close());
    this.#isHandedOver = true;
  }

  #save(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    return this.#saving = this.#saving.then(async () => {
      const [events, upTo] = [this.#unsaved, this.#count];
      const head = { ...this.head, asked: [...this.asked] };
      this.#unsaved = [];
      // A stream that cannot be stored is still sent. It just cannot be resumed past this point.
      if (!this.#isLost) await this.#write(events, upTo, head).catch(() => this.#isLost = true);
      while (this.#held.length > 0 && this.#held[0][1] <= upTo) {
        const [data, number] = this.#held.shift()!;
        this.sse.send(data, `${this.streamId}.${number}`);
      }
    });
  }

  async #write(events: string[], upTo: number, head: StreamHead): Promise<void> {
    const { store, quota, limits } = this.runtime;
    if (!await quota.hasRoom(this.session.owner)) throw new Error("The caller's room is used up.");
    let count = upTo - events.length;
    // With no events, the head is still written.
    for (const batch of events.length > 0 ? inBatches(events, ({ length }) => length) : [[]]) {
      count += batch.length;
      await store.transact(async (tx) => {
        const stored = await tx.get<StreamHead>(this.#key);
        if (stored && stored.writer !== head.writer) throw new Error("The stream was taken over.");
        const expiresAt = Date.now() + limits.maxQuestionMs;
        const done = head.done && count === upTo;
        const at = this.#isHandedOver ? 0 : Date.now();
        tx.set(this.#key, { ...head, count, done, at }, expiresAt);
        if (batch.length > 0) tx.set(batchKey(this.#key, count), batch, expiresAt);
      });
      this.#isStored = true;
    }
  }
}
