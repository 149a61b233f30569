import type { Limits } from "../limits.ts";
import type { Log } from "../log.ts";
import type { MaybePromise } from "../maybe-promise.ts";
import type { Space } from "../store/space.ts";
import type { Enabled } from "./handler.ts";
import type { Feature, Features } from "./server.ts";
import type { ServiceContext } from "./service.ts";

/** The experimental capability under which a server states its id, as `{ id }`. */
export const SERVER_ID = "gateway/server";

/** The key in `_meta` of the ids of the servers that a request has passed through. */
export const TRAIL = "gateway/via";

/** What a source can do, from its start until the server stops. */
export interface SourceContext extends ServiceContext {
  /**
   * Replaces all that this source supplies, in this process, and tells the clients. A feature whose
   * name is taken makes it throw, or else is left out and given to `onTaken`.
   */
  provide(features: Features, onTaken?: (feature: Feature) => void): void;
  /** The same on all instances that share the store. From then on, clients are told it too. */
  serverId(): Promise<string>;
  /** The source's own part of the store. */
  store: Space;
  /** Tells this source, in every process, that its part of the store has changed. */
  announce(): void;
  onAnnounce(listener: () => MaybePromise<void>): void;
  /** Tells the subscribers of a resource that it has changed. */
  changed(uri: string): void;
  log: Log["event"];
  limits: Limits;
  /** Aborted when the server begins to stop. */
  signal: AbortSignal;
}

/** A subcommand of `main.ts`. */
export interface Command {
  /** One line for `--help`, after the command's name. */
  usage: string;
  /** Returns what to print. To fail with one line, throw a `SetupError`. */
  run(args: string[], ctx: SourceContext): MaybePromise<string | void>;
}

export interface SourceOptions {
  /** Unique in the server. It names the source's part of the store, so keep it stable. */
  name: string;
  enabled?: Enabled;
  start(ctx: SourceContext): MaybePromise<void>;
  commands?: Record<string, Command>;
}

export interface Source extends SourceOptions {
  readonly kind: "source";
}

/**
 * Defines a feature that supplies other features, and may replace them while the server runs.
 *
 * @example
 * ```ts
 * const plugins = source({ name: "plugins", start: (ctx) => ctx.provide([]) });
 * ```
 */
export function source(options: SourceOptions): Source {
  return { ...options, kind: "source" };
}
