const BATCH_CHARS = 1024 * 1024;

/** Groups items to store. A transaction takes only so many values, and a value so many bytes. */
export function inBatches<T>(items: T[], charsOf: (item: T) => number): T[][] {
  const batches: T[][] = [];
  let chars = Infinity;
  for (const item of items) {
    chars += charsOf(item);
    if (chars > BATCH_CHARS) {
      batches.push([]);
      chars = charsOf(item);
    }
    batches.at(-1)!.push(item);
  }
  return batches;
}
