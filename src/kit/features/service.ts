import type { MaybePromise } from "../maybe-promise.ts";
import type { Setting } from "./setting.ts";

/** Reads a setting, or gets a service, which is started on first use. */
export interface Use {
  <T>(setting: Setting<T>): T;
  <T>(service: Service<T>): Promise<T>;
}

export interface ServiceContext {
  use: Use;
  /** Runs `dispose` at shutdown, once calls have drained. */
  onStop(dispose: () => unknown): void;
}

export interface Service<T = unknown> {
  readonly kind: "service";
  start(ctx: ServiceContext): MaybePromise<T>;
}

/**
 * Declares something with a life cycle, such as a database pool. A value with `Symbol.dispose` or
 * `Symbol.asyncDispose` is disposed at shutdown. A start that fails is tried again on the next use.
 *
 * @example
 * ```ts
 * const cache = service(({ onStop }) => {
 *   const entries = new Map<string, string>();
 *   onStop(() => entries.clear());
 *   return entries;
 * });
 * ```
 */
export function service<T>(start: (ctx: ServiceContext) => MaybePromise<T>): Service<T> {
  return { kind: "service", start };
}
