/**
 * Resolves after `ms`, or as soon as `signal` is aborted. `node:timers/promises` takes a signal too,
 * but Deno 2.5, which Deploy runs, ignores it.
 */
export function waitOrAbort(ms: number, signal: AbortSignal): Promise<void> {
  if (signal.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, ms);
    signal.addEventListener("abort", end);
  });
}
