import { ToolError } from "../errors.ts";

/**
 * Gives back an argument's percent-encoded text, unless it would drop a segment of a path or climb
 * out of it. Some servers decode `%2F`, or cut at `;`, before they resolve `..`.
 */
export function pathSegment(encoded: string, argument: string): string {
  if (encoded !== "" && !/(^|%2F|%5C)\.\.?($|%2F|%5C|%3B)/.test(encoded)) return encoded;
  throw new ToolError(
    `${argument} goes in the path, so it cannot be empty or have "." or ".." as a part.`,
  );
}
