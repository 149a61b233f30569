import { ToolError } from "./errors.ts";

/** `JSON.stringify`, but it refuses an integer that was rounded on its way here. */
export function exactJson(value: unknown): string {
  return JSON.stringify(value, (_key, inner) => {
    if (!Number.isInteger(inner) || Number.isSafeInteger(inner)) return inner;
    // Such as 6.02e23, which nobody meant as an integer.
    if (Math.abs(inner) >= 1e21 && Number(inner.toPrecision(12)) === inner) return inner;
    throw new ToolError(`The number ${inner} is too large to be exact, so nothing was sent.`);
  });
}

/** `JSON.parse`, but an integer too large for a number is given to `keep`, and not rounded. */
export function parseExactly(text: string, keep: (digits: string) => unknown = String): unknown {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_key, value, { source = "" }: { source?: string } = {}) => {
    return /^-?\d+$/.test(source) && !Number.isSafeInteger(value) ? keep(source) : value;
  });
}
