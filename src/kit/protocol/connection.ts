import { notification } from "../call/client.ts";
import type { Caller } from "../features/access.ts";
import type { JsonObject } from "../json.ts";
import { LISTS } from "../subscriptions.ts";
import type { Dispatcher } from "./dispatcher.ts";
import {
  defaultPreferences,
  Exchange,
  type Handshake,
  type RequestId,
  type Session,
} from "./exchange.ts";
import { parseMessage } from "./message.ts";
import type { Reply } from "./reply.ts";

/** Sends one message. A notice may be dropped if the reader has fallen far behind. */
export type Write = (message: string, isNotice: boolean) => void;

/** One client on a two-way pipe of messages: stdio, or a client in this process. */
export class Connection {
  session?: Session;
  #open = new Map<ConnectionExchange, unknown>();
  #unsubscribe?: () => void;

  constructor(private dispatcher: Dispatcher, readonly caller: Caller, private write: Write) {}

  /** True while some request has had no reply. */
  get isBusy(): boolean {
    return this.#open.size > 0;
  }

  receive(text: string): void {
    let message: unknown;
    try {
      message = parseMessage(text, this.dispatcher.runtime.limits);
    } catch (error) {
      return this.refuse(error);
    }
    const exchange = new ConnectionExchange(this);
    const reply = this.dispatcher.receive(message, exchange);
    if (!(reply instanceof Promise)) return this.#reply(reply);
    this.#open.set(exchange, Object(message).id);
    reply.then((reply) => {
      this.#open.delete(exchange);
      if (!exchange.isCancelled) this.#reply(reply);
    });
  }

  /** Answers a message that could not be read. */
  refuse(error: unknown): void {
    this.#reply(this.dispatcher.replies.writeError(error));
  }

  send(message: JsonObject): void {
    this.write(JSON.stringify(message), message.id === undefined);
  }

  openSession(handshake: Handshake): void {
    const preferences = defaultPreferences();
    this.session = {
      ...handshake,
      preferences,
      update(change) {
        // On a copy first, so that a change which throws has no effect.
        change(structuredClone(preferences));
        change(preferences);
      },
    };
    this.#unsubscribe?.();
    this.#unsubscribe = this.dispatcher.runtime.subscriptions.add({
      caller: this.caller,
      lists: LISTS,
      uris: preferences.uris,
      send: (method, params) => this.send(notification(method, params)),
    });
  }

  cancelRequest(id: RequestId): void {
    for (const [exchange, itsId] of this.#open) if (itsId === id) exchange.cancel();
  }

  close(): void {
    this.#unsubscribe?.();
    for (const exchange of this.#open.keys()) exchange.cancel();
  }

  #reply(reply: Reply | undefined): void {
    if (reply) this.write(reply.body, false);
  }
}

class ConnectionExchange extends Exchange {
  readonly streams = true;
  readonly headers = undefined;

  constructor(private connection: Connection) {
    super();
  }

  get caller(): Caller {
    return this.connection.caller;
  }

  get session(): Session | undefined {
    return this.connection.session;
  }

  send(message: JsonObject): void {
    if (!this.isCancelled) this.connection.send(message);
  }

  openSession(handshake: Handshake): void {
    this.connection.openSession(handshake);
  }

  cancelRequest(id: RequestId): void {
    this.connection.cancelRequest(id);
  }
}
