import type { JsonSchema } from "../../kit/schema/json-schema.ts";

const FORMATS = new Map([
  ["email", "an email address, such as ana@example.com"],
  ["uri", "a web address, such as https://example.com"],
  ["date", "a date, such as 2030-12-31"],
  ["date-time", "a date and time, such as 2030-12-31T09:00:00Z"],
]);

/** A field's title, or else its name in words: `guestCount` is "Guest count". */
export function labelOf(name: string, { title }: JsonSchema): string {
  if (typeof title === "string") return title;
  const words = name.replace(/(?<=[a-z\d])[A-Z](?=[a-z])/g, (first) => ` ${first.toLowerCase()}`);
  return words.replace(/[_-]+/g, " ").replace(/^./, (first) => first.toUpperCase());
}

/** What a field needs, for a person. A validator's own words are for programs, and quote the value. */
export function adviceFor(field: JsonSchema): string {
  const { type, format, pattern } = field;
  if (type === "boolean") return "change this to go on";
  if (type === "array") return `choose ${range(field.minItems, field.maxItems) || "from the list"}`;
  if (field.enum || field.oneOf || field.anyOf) return "choose one";
  if (type !== "string") {
    const bounds = [
      range(field.minimum, field.maximum),
      field.exclusiveMinimum !== undefined && `above ${field.exclusiveMinimum}`,
      field.exclusiveMaximum !== undefined && `below ${field.exclusiveMaximum}`,
      field.multipleOf && `a multiple of ${field.multipleOf}`,
    ];
    const kind = type === "integer" ? "whole number" : "number";
    return [`enter a ${kind}`, ...bounds.filter(Boolean)].join(", ");
  }
  const known = FORMATS.get(String(format));
  if (known) return `enter ${known}`;
  const length = range(field.minLength === 1 ? undefined : field.minLength, field.maxLength);
  if (pattern) return `enter ${length ? `${length} characters` : "text"} in the form ${pattern}`;
  return length ? `enter ${length} characters` : "fill this in";
}

function range(least: unknown, most: unknown): string {
  // Zod bounds every whole number by the largest safe one, which is nothing to tell a person.
  const isSet = (bound: unknown): boolean => Math.abs(Number(bound)) < Number.MAX_SAFE_INTEGER;
  if (isSet(least)) return isSet(most) ? `${least} to ${most}` : `at least ${least}`;
  return isSet(most) ? `at most ${most}` : "";
}
