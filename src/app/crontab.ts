const DAYS = "SUN MON TUE WED THU FRI SAT".split(" ");
const MONTHS = "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC".split(" ");
/** Each field's values, in the order in which they come round, and its first one's number. */
const FIELDS: [values: string[], first: number][] = [
  [numbers(0, 59), 0],
  [numbers(0, 23), 0],
  [numbers(1, 31), 1],
  [MONTHS, 1],
  [[...DAYS, "SUN"], 0],
];

/**
 * A crontab's five fields, written so that `Deno.cron` reads them as a crontab does. It counts
 * weekdays from Sunday as 1, and starts a range that wraps round, such as 22-2, one too early.
 */
export function forDenoCron(cron: string): string {
  return cron.split(" ").map((field, i) =>
    field.split(",").map((item) => rewrite(item, ...FIELDS[i])).join()
  ).join(" ");
}

function rewrite(item: string, values: string[], first: number): string {
  const placeOf = (text = ""): number =>
    /^\d+$/.test(text) && values[+text - first]
      ? +text - first
      : values.indexOf(text.toUpperCase());
  const [, from, to, step = "1"] = item.match(/^(\w+)-(\w+)(?:\/([1-9]\d*))?$/) ?? [];
  const [start, end] = [placeOf(from), placeOf(to)];
  if (start < 0 || end < 0) {
    return item.replace(/^\d+(?!.*-)/, (one) => values[placeOf(one)] ?? "?");
  }
  const range = start <= end
    ? values.slice(start, end + 1)
    : [...new Set([...values.slice(start), ...values.slice(0, end + 1)])];
  return range.filter((_, i) => i % +step === 0).join();
}

function numbers(first: number, last: number): string[] {
  return Array.from({ length: last - first + 1 }, (_, i) => String(first + i));
}
