import { messageOf, SetupError } from "../../kit/errors.ts";
import { preview } from "../../kit/json.ts";
import { toJsonSchema } from "../../kit/schema/json-schema.ts";
import { zodProblems } from "../../kit/schema/problems.ts";
import { repair } from "../../kit/schema/repair.ts";
import { Shapes } from "../../kit/schema/shapes.ts";
import { type Flag, flagName } from "./flags.ts";

/** The start of one. A list with commas may begin with a bracket too, as `[::1]` does. */
const JSON_ARRAY = /^\s*\[\s*(["{[\]]|(-?[\d.]+|true|false)\s*[,\]])/;

export function shapesOf({ schema }: Flag): Shapes {
  try {
    return new Shapes(toJsonSchema(schema, "input"));
  } catch {
    // A type that JSON lacks, such as `z.coerce.date()`, reads the text itself.
    return new Shapes({ type: "string" });
  }
}

/** True for a flag that is given with no value. */
export function isSwitch(flag: Flag): boolean {
  return shapesOf(flag).all.every(({ type }) => type === "boolean");
}

/** A setting's value, from the text given for it: none, one, or one for each repeat of its flag. */
export function parseValue<T>(flag: Flag<T>, texts: string[], source: string): T {
  const name = `${flag.env} (--${flagName(flag)})`;
  // Taken as it is, it would be a token or a path that anyone can guess.
  const placeholder = texts.find((text) => /^\$\{[\w.:]+\}$/.test(text));
  if (placeholder) {
    throw new SetupError(`${name}, from ${source}: nothing filled in ${placeholder}`);
  }
  // A header's value may hold commas, so there only a comma before another name divides.
  const comma = flag.flag === "header" ? /,(?=\s*[\w-]+:(?!\/\/))/ : undefined;
  const given = texts.length > 0 ? fromText(texts, shapesOf(flag), comma) : undefined;
  let result;
  try {
    result = flag.schema.safeParse(given);
  } catch (error) {
    // A transform has thrown. Its message may quote a piece of the value, as `JSON.parse` does.
    const problem = flag.secret ? "the value cannot be read" : messageOf(error);
    throw new SetupError(`${name}, from ${source || "its default"}: ${problem}`);
  }
  if (result.success) return result.data;
  if (texts.length === 0) throw new SetupError(`${name} is required: ${flag.description}`);
  const got = flag.secret ? "" : `; got ${preview(texts.join(", "))}`;
  throw new SetupError(
    `${name}, from ${source}: ${zodProblems(result.error.issues)[0].message}${got}`,
  );
}

/** The value that typed text stands for: a list with commas, a number, yes or no, or JSON. */
export function fromText(texts: string[], shapes: Shapes, comma = /,/): unknown {
  const text = texts.at(-1)!;
  if (shapes.admits(text)) return text;
  if (shapes.admits([]) && !JSON_ARRAY.test(text)) {
    const items = texts.flatMap((one) => one.split(comma)).map((one) => one.trim());
    return repair(items.filter(Boolean), shapes);
  }
  const word = text.trim().toLowerCase();
  if (shapes.admits(true) && /^(true|1|yes|y|on)$/.test(word)) return true;
  if (shapes.admits(false) && /^(false|0|no|n|off)$/.test(word)) return false;
  return shapes.admits(word) ? word : repair(text, shapes);
}
