import type { Caller } from "../../kit/features/access.ts";
import type { RequestId } from "../../kit/protocol/exchange.ts";

export const KEEP_ALIVE_MS = 5000;

/** A request that has not had its last byte. */
export interface OpenRequest {
  readonly caller: Caller;
  readonly session?: { readonly key: string };
  readonly id?: RequestId;
  /** It waits for notifications, and so has no end of its own. */
  readonly isListener?: boolean;
  keepAlive(): void;
  cancel(): void;
}

/** The open requests of one listener. One timer keeps them all alive. */
export class OpenRequests {
  #fresh = new Set<OpenRequest>();
  #old = new Set<OpenRequest>();

  constructor() {
    setInterval(() => {
      for (const request of this.#old) request.keepAlive();
      for (const request of this.#fresh) this.#old.add(request);
      this.#fresh.clear();
    }, KEEP_ALIVE_MS);
  }

  add(request: OpenRequest): void {
    this.#fresh.add(request);
  }

  delete(request: OpenRequest): void {
    if (!this.#fresh.delete(request)) this.#old.delete(request);
  }

  *[Symbol.iterator](): Iterator<OpenRequest> {
    yield* this.#old;
    yield* this.#fresh;
  }

  cancelIf(matches: (request: OpenRequest) => boolean): void {
    for (const request of [...this].filter(matches)) request.cancel();
  }
}
