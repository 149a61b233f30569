export type JsonObject = Record<string, unknown>;

/** True for what JSON calls an object: not `null`, and not an array. */
export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** True if `value` has more than `levels` levels of arrays and objects. */
export function nestsDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (levels === 0) return true;
  if (Array.isArray(value)) return value.some((item) => nestsDeeperThan(item, levels - 1));
  // Every large message passes through here, and `for in` makes no array for each small object.
  for (const key in value) {
    const inner = (value as JsonObject)[key]; // Any other object has text keys.
    if (typeof inner === "object" && nestsDeeperThan(inner, levels - 1)) return true;
  }
  return false;
}

/** A value as JSON, cut short enough to quote in a message. */
export function preview(value: unknown): string {
  const text = JSON.stringify(value) ?? "nothing";
  return text.length > 80 ? `${text.slice(0, 77)}...` : text;
}
