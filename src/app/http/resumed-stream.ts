import { setTimeout as delay } from "node:timers/promises";
import type { Client } from "../../kit/call/client.ts";
import { ErrorCode, RpcError } from "../../kit/errors.ts";
import type { Caller } from "../../kit/features/access.ts";
import { randomId } from "../../kit/ids.ts";
import { logFailure } from "../../kit/log.ts";
import type { RequestId } from "../../kit/protocol/exchange.ts";
import { withOldContent } from "../../kit/protocol/old-content.ts";
import type { Reply } from "../../kit/protocol/reply.ts";
import { follow } from "../../kit/runs/follow.ts";
import { isHeld } from "../../kit/runs/lease.ts";
import { batchKey, EventLog, type StreamHead, streamKey } from "./event-log.ts";
import type { McpEndpoint } from "./mcp-endpoint.ts";
import { KEEP_ALIVE_MS, type OpenRequest } from "./open-requests.ts";
import { refusal } from "./refusal.ts";
import type { HttpSession } from "./sessions.ts";
import { MAX_LISTENER_BACKLOG, Sse } from "./sse.ts";

const POLL_MS = 100;
/** A living writer saves at every keep-alive, and its first may come two periods in. */
const DEAD_MS = 3 * KEEP_ALIVE_MS;

/**
 * A reply stream, picked up from `Last-Event-ID`. It sends what the store has and what the writer
 * adds. If the stream is only waiting on a run, or its writer has died, it becomes the writer.
 */
export class ResumedStream implements OpenRequest {
  id?: RequestId;
  #dropped = new AbortController();
  #sse = new Sse(() => this.#dropped.abort());
  #cancelled = new AbortController();
  #log?: EventLog;
  #key: string;

  constructor(
    private endpoint: McpEndpoint,
    readonly caller: Caller,
    readonly session: HttpSession,
    private streamId: string,
    private sent: number,
  ) {
    this.#key = streamKey(session, streamId);
  }

  async open(): Promise<Response> {
    const { runtime: { store, log }, open } = this.endpoint;
    // The client may be back before the first batch has been saved.
    const head = await store.get<StreamHead>(this.#key) ??
      await delay(2 * POLL_MS).then(() => store.get<StreamHead>(this.#key));
    if (!head) return refusal(400, "The Last-Event-ID is not of this session, or has expired.");
    // The SDKs come back after a cancellation or an error. Given an empty stream they come back
    // for ever, and only a 204 stops them.
    if (head.done && head.count <= this.sent) return new Response(null, { status: 204 });
    this.id = head.requestId;
    // They also forget their place if a connection ends with no event.
    if (this.session.takesEmptyEvents) {
      this.#sse.prime(`${this.streamId}.${this.sent}~${randomId()}`);
    }
    // Each event goes out on one connection, so an earlier reader of this stream is let go.
    for (const other of open) {
      if (other instanceof ResumedStream && other.#key === this.#key) other.#sse.close();
    }
    open.add(this);
    this.#tail().catch((error) => logFailure(log, "A stream could not be resumed", error))
      .finally(() => (open.delete(this), this.#sse.close()));
    return this.#sse.response;
  }

  keepAlive(): void {
    this.#sse.keepAlive();
    this.#log?.touch();
  }

  cancel(): void {
    this.#cancelled.abort();
    this.#sse.close();
  }

  async #tail(): Promise<void> {
    const { store, stopping } = this.endpoint.runtime;
    for (let wasIdle = false; this.#sse.isOpen && !stopping.aborted; await delay(POLL_MS)) {
      const head = await store.get<StreamHead>(this.#key);
      if (!head) return;
      const hadNews = await this.#sendStored();
      if (head.done) return;
      // Idle twice running, so that a writer who has just finished a pass can save its events.
      const isIdle = !hadNews && head.runId !== undefined && !await isHeld(store, head.runId);
      const isFree = (isIdle && wasIdle) || Date.now() - head.at > DEAD_MS;
      if (isFree && await this.#takeOver()) return;
      wasIdle = isIdle;
    }
  }

  async #sendStored(): Promise<boolean> {
    const before = this.sent;
    const batches = this.endpoint.runtime.store.list<string[]>(
      `${this.#key}/`,
      batchKey(this.#key, before),
    );
    for await (const { key, value: events } of batches) {
      const first = Number(key.slice(this.#key.length + 1)) - events.length + 1;
      for (const [i, data] of events.entries()) {
        if (first + i <= this.sent) continue;
        while (this.#sse.backlog > MAX_LISTENER_BACKLOG) await delay(10);
        this.#sse.send(data, `${this.streamId}.${this.sent = first + i}`);
      }
    }
    return this.sent > before;
  }

  async #takeOver(): Promise<boolean> {
    const { runtime } = this.endpoint;
    const head = await runtime.store.transact(async (tx) => {
      const old = await tx.get<StreamHead>(this.#key);
      if (!old || old.done || old.count > this.sent) return undefined;
      const head = { ...old, writer: randomId(), count: this.sent, at: Date.now() };
      tx.set(this.#key, head, Date.now() + runtime.limits.maxQuestionMs);
      return head;
    });
    if (!head) return false;
    const log = this.#log = new EventLog(runtime, this.session, this.#sse, head, this.streamId);
    const reply = await this.#finish(head, log);
    await log.end(this.#cancelled.signal.aborted ? undefined : reply.body);
    return true;
  }

  async #finish({ runId, requestId, progressToken }: StreamHead, log: EventLog): Promise<Reply> {
    const { runtime, dispatcher: { replies } } = this.endpoint;
    const { caller, session } = this;
    try {
      const run = await runtime.runs.owned(caller, runId);
      if (!run) {
        throw new RpcError(ErrorCode.internal, "The server lost the call. Its outcome is unknown.");
      }
      const client: Client = {
        caller,
        era: "2025",
        can: session.can,
        meta: { progressToken },
        logLevel: session.preferences.logLevel,
        channel: {
          signal: this.#cancelled.signal,
          dropped: this.#dropped.signal,
          send: (message) => log.send(JSON.stringify(message), message.id !== undefined),
          resumable: log,
        },
      };
      const ending = await follow(runtime, client, run, Date.now());
      return replies.write(requestId!, "2025", withOldContent(ending, session.version));
    } catch (error) {
      return replies.writeError(error, requestId);
    }
  }
}
