import { isObject } from "../../kit/mod.ts";

/** These hold data, or schemas that would refuse more if they were looser. */
const KEPT = ["const", "enum", "not", "oneOf", "if"];

/**
 * A schema without the rules that each language reads in its own way. They are left to the
 * upstream: checked here, Python's `(?P<name>...)` would fail every call.
 */
export function lenient(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(lenient);
  if (!isObject(schema)) return schema;
  const entries = Object.entries(schema).filter(([key, value]) =>
    !(/^(format|pattern)$/.test(key) && typeof value === "string") &&
    !(/^exclusiveM(in|ax)imum$/.test(key) && typeof value === "boolean")
  );
  return Object.fromEntries(
    entries.map(([key, value]) => [key, KEPT.includes(key) ? value : lenient(value)]),
  );
}
