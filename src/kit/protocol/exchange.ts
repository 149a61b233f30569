import type { Abilities, Channel, LogLevel } from "../call/client.ts";
import type { Caller } from "../features/access.ts";
import type { JsonObject } from "../json.ts";
import type { MaybePromise } from "../maybe-promise.ts";

export type RequestId = string | number;

/** What a 2025 client has asked us to remember. */
export interface Preferences {
  logLevel: LogLevel;
  uris: Set<string>;
}

/** What a 2025 client said in `initialize`. */
export interface Handshake {
  version: string;
  can: Abilities;
}

export interface Session extends Handshake {
  readonly preferences: Preferences;
  /** `change` may run more than once. */
  update(change: (preferences: Preferences) => void): MaybePromise<void>;
}

export function defaultPreferences(): Preferences {
  return { logLevel: "info", uris: new Set() };
}

/** One incoming message, as its transport presents it to the protocol. */
export abstract class Exchange implements Channel {
  #controller?: AbortController;

  abstract readonly caller: Caller;
  abstract readonly session?: Session;
  /** False if nothing can be sent ahead of the reply. */
  abstract readonly streams: boolean;
  /** The request's headers, on a transport that has them. */
  abstract readonly headers?: Pick<Headers, "get">;

  abstract send(message: JsonObject): void;
  abstract openSession(handshake: Handshake): void;
  /** Cancels an earlier request of the same client. */
  abstract cancelRequest(id: RequestId): void;

  get signal(): AbortSignal {
    return (this.#controller ??= new AbortController()).signal;
  }

  get isCancelled(): boolean {
    return this.#controller?.signal.aborted === true;
  }

  cancel(): void {
    (this.#controller ??= new AbortController()).abort();
  }
}
