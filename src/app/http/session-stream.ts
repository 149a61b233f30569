import { notification } from "../../kit/call/client.ts";
import type { Caller } from "../../kit/features/access.ts";
import { randomId } from "../../kit/ids.ts";
import type { Position } from "../../kit/store/feed.ts";
import { listChanged, type Listener, LISTS, stampOf } from "../../kit/subscriptions.ts";
import type { McpEndpoint } from "./mcp-endpoint.ts";
import type { OpenRequest } from "./open-requests.ts";
import type { HttpSession } from "./sessions.ts";
import { MAX_LISTENER_BACKLOG, Sse } from "./sse.ts";

const EVENT_ID = /^feed\.(\d{1,15})\.(\d{1,9}|Infinity)\.([\w.-]+)~/;

/**
 * A 2025 session's GET stream, which carries changes. An event's id is its place in the store's
 * feed and a stamp of each list, so resuming needs no record of the stream.
 */
export class SessionStream implements OpenRequest, Listener {
  readonly lists = LISTS;
  readonly isListener = true;
  readonly openedAt: number = Date.now();
  #sse = new Sse(() => this.#closed());
  /** With the count of events, this keeps ids apart where the rest is the same. */
  #tag = randomId().slice(0, 8);
  #sent = 0;
  #unsubscribe?: () => void;

  constructor(
    private endpoint: McpEndpoint,
    readonly caller: Caller,
    readonly session: HttpSession,
  ) {}

  get uris(): ReadonlySet<string> {
    return this.session.preferences.uris;
  }

  async open(lastEventId: string | null): Promise<Response> {
    const { runtime: { feed, subscriptions }, sessions, open } = this.endpoint;
    // A host opens a second stream when it thinks the first is dead, so the new one wins.
    sessions.streaming.get(this.session.key)?.cancel();
    sessions.streaming.set(this.session.key, this);
    feed.publish("stream", `${this.session.key} ${this.openedAt}`);
    open.add(this);
    const listen = (): void => {
      if (this.#sse.isOpen) this.#unsubscribe = subscriptions.add(this);
      if (this.session.takesEmptyEvents) this.#sse.prime(this.#idAt(feed.position));
    };
    const [, batch, index, stamps] = lastEventId?.match(EVENT_ID) ?? [];
    if (!batch) return (listen(), this.#sse.response);

    const from: Position = [Number(batch), Number(index)];
    const [was, is] = [stamps.split("."), this.#stamps()];
    LISTS.forEach((list, i) => was[i] === is[i] || this.send(listChanged(list), {}, from));
    await feed.replay(from, (event) => subscriptions.deliver(event, [this]), listen)
      .catch(() => this.cancel());
    return this.#sse.response;
  }

  send(
    method: string,
    params: object,
    position: Position = this.endpoint.runtime.feed.position,
  ): void {
    if (this.#sse.backlog > MAX_LISTENER_BACKLOG) return this.cancel();
    this.#sse.send(JSON.stringify(notification(method, params)), this.#idAt(position));
  }

  keepAlive(): void {
    this.#sse.keepAlive();
    if (!this.session.isFresh) {
      this.session.touch().then((isLive) => isLive || this.cancel(), () => {});
    }
  }

  cancel(): void {
    this.#sse.close();
  }

  #closed(): void {
    const { sessions, open } = this.endpoint;
    this.#unsubscribe?.();
    open.delete(this);
    if (sessions.streaming.get(this.session.key) === this) {
      sessions.streaming.delete(this.session.key);
    }
  }

  #stamps(): string[] {
    const view = this.endpoint.runtime.registry.view(this.caller);
    return LISTS.map((list) => stampOf(view, list));
  }

  #idAt([batch, index]: Position): string {
    return `feed.${batch}.${index}.${this.#stamps().join(".")}~${this.#tag}${this.#sent++}`;
  }
}
