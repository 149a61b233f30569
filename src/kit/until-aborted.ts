import { addAbortListener } from "node:events";
import type { MaybePromise } from "./maybe-promise.ts";

/** Waits for work that cannot be cancelled, but no longer than until `signal` is aborted. */
export async function untilAborted<T>(work: MaybePromise<T>, signal: AbortSignal): Promise<T> {
  const aborted = Promise.withResolvers<never>();
  using _ = addAbortListener(signal, () => aborted.reject(signal.reason));
  return await Promise.race([work, aborted.promise]);
}
