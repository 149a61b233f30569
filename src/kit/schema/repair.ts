import { isObject, nestsDeeperThan } from "../json.ts";
import { isRequired } from "./json-schema.ts";
import type { Problem } from "./problems.ts";
import type { Shapes } from "./shapes.ts";

const MAX_DEPTH = 128;

/**
 * Undoes what hosts do to arguments: a value sent as JSON text, and `null` sent for "absent".
 * It changes only a value whose type the schema rules out, so never a valid one.
 */
export function repair(value: unknown, shapes: Shapes, depth = MAX_DEPTH): unknown {
  if (typeof value === "string" && !shapes.admits(value)) {
    const decoded = parseExactly(value);
    const fits = decoded !== undefined && shapes.admits(decoded);
    if (fits && !nestsDeeperThan(decoded, depth)) value = decoded;
  }
  if (depth === 0 || !shapes.admits(value)) return value;
  if (Array.isArray(value)) return value.map((item, i) => repair(item, shapes.item(i), depth - 1));
  if (!isObject(value)) return value;
  shapes = shapes.narrowTo(value);
  const fields = Object.entries(value).flatMap(([name, field]) => {
    const fieldShapes = shapes.field(name);
    const repaired = repair(field, fieldShapes, depth - 1);
    const absent = (repaired === null || repaired === "null") && !fieldShapes.admits(repaired) &&
      fieldShapes.all.length > 0 && !shapes.objects.every((shape) => isRequired(shape, name));
    return absent ? [] : [[name, repaired]];
  });
  return Object.fromEntries(fields);
}

/** What hosts send to mean "no arguments". Cursor makes up a parameter for a tool that has none. */
export function meansNoArguments(value: unknown, shapes: Shapes): boolean {
  if (value === "" || value === "null") return true;
  if (Array.isArray(value)) return value.length === 0;
  return isObject(value) && shapes.names.length === 0 &&
    Object.keys(value).join() === "random_string";
}

/** Puts `null` in `value` wherever the text "null" failed a check, such as that of an address. */
export function restoreNulls(value: unknown, problems: Problem[]): boolean {
  let changed = false;
  for (const { path } of problems) {
    const parent = Object(path.slice(0, -1).reduce((inner, key) => Object(inner)[key], value));
    if (path.length === 0 || parent[path.at(-1)!] !== "null") continue;
    parent[path.at(-1)!] = null;
    changed = true;
  }
  return changed;
}

/** `JSON.parse`, except that it gives `undefined` for bad text and for a number it would round. */
function parseExactly(text: string): unknown {
  try {
    return JSON.parse(text, (_key, value, context?: { source?: string }) => {
      if (typeof value === "number" && !isExact(value, context?.source ?? "")) {
        throw new RangeError();
      }
      return value;
    });
  } catch {
    return undefined;
  }
}

function isExact(number: number, source: string): boolean {
  if (Math.abs(number) > Number.MAX_SAFE_INTEGER || source.length > 400) return false;
  const digits = (text: string): string => text.replace(/e.*|\D/gi, "").replace(/^0+|0+$/g, "");
  return digits(source) === digits(String(number));
}
