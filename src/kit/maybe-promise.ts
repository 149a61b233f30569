/** A value that is ready now or later. A call whose handler is synchronous creates no promise. */
export type MaybePromise<T> = T | Promise<T>;

/** Applies `next` at once to a ready value, and later to a promised one. */
export function andThen<T, U>(
  value: MaybePromise<T>,
  next: (value: T) => MaybePromise<U>,
): MaybePromise<U> {
  return value instanceof Promise ? value.then(next) : next(value);
}
