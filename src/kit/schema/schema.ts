import type { Validator } from "@cfworker/json-schema";
import { z } from "zod";
import { messageOf, SetupError, ToolError } from "../errors.ts";
import { cleanJson } from "../features/result-text.ts";
import { isObject } from "../json.ts";
import { andThen, type MaybePromise } from "../maybe-promise.ts";
import { closeObjects } from "./close-objects.ts";
import {
  danglingRef,
  draftOf,
  type JsonSchema,
  takesAnything,
  toJsonSchema,
} from "./json-schema.ts";
import { explain, jsonSchemaProblems, pathText, type Problem, zodProblems } from "./problems.ts";
import { prune } from "./prune.ts";
import { meansNoArguments, repair, restoreNulls } from "./repair.ts";
import { Shapes } from "./shapes.ts";

/** A Zod schema, or raw JSON Schema, which is sent to clients as it is written. */
export type Schema = z.ZodType | JsonSchema;

/** The type that a handler gets from a schema. */
export type Parsed<S> = S extends z.ZodType ? z.output<S> : Record<string, unknown>;

/** A schema, ready for use. */
export interface Parser {
  json: JsonSchema;
  /** Returns the checked value, or throws. */
  parse(value: unknown): MaybePromise<unknown>;
}

export type Checked = { value: unknown; problems?: undefined } | { problems: Problem[] };
type Check = (value: unknown) => MaybePromise<Checked>;

/** Checks arguments, repairs them where that is safe, and tells the model what else is wrong. */
export function inputParser(schema: Schema, owner: string): Parser {
  const json = describe(schema, "input", owner);
  let check: Check | undefined;
  let shapes: Shapes | undefined;
  const retry = (value: unknown, isLast = false): MaybePromise<unknown> => {
    shapes ??= new Shapes(json);
    const repaired = meansNoArguments(value, shapes) ? {} : repair(value, shapes);
    return andThen(check!(repaired), (checked) => {
      if (!checked.problems) return checked.value;
      if (!isLast && restoreNulls(repaired, checked.problems)) return retry(repaired, true);
      const problems = explain(checked.problems, repaired, shapes!);
      throw new ToolError(`Invalid arguments for ${owner}:\n${problems}`);
    });
  };
  return {
    json,
    parse(value) {
      check ??= checkOf(schema instanceof z.ZodType ? closeObjects(schema) : schema);
      return andThen(check(value), (first) => first.problems ? retry(value) : first.value);
    },
  };
}

/** Checks what a handler returned, and drops the fields that the schema does not declare. */
export function outputParser(schema: Schema, owner: string): Parser {
  const json = describe(schema, "output", owner);
  let check: Check | undefined;
  let isLoose: boolean | undefined;
  const asData = (value: unknown): unknown => JSON.parse(cleanJson(value, String));
  const unwrap = (checked: Checked): unknown => {
    // Where Zod takes any value, that may be one which JSON loses, such as a Map.
    isLoose ??= schema !== json && takesAnything(json);
    if (!checked.problems) return isLoose ? asData(checked.value) : checked.value;
    const problems = checked.problems.map(({ path, message }) => `${pathText(path)}: ${message}`);
    throw new Error(`The result of ${owner} does not match its output. ${problems.join("; ")}`);
  };
  return {
    json,
    parse(value) {
      if (schema === json) value = prune(asData(value), json);
      return andThen((check ??= checkOf(schema))(value), unwrap);
    },
  };
}

/** The function that checks values against `schema`. Making one is slow, so keep it. */
export function checkOf(schema: Schema): Check {
  return schema instanceof z.ZodType ? zodCheck(schema) : rawCheck(schema);
}

function rawCheck(schema: JsonSchema): Check {
  // Most servers have only Zod schemas, and never load the validator.
  let loaded: MaybePromise<Validator> = import("@cfworker/json-schema").then(({ Validator }) => {
    // A copy, because the validator writes on the schema that it is given.
    return loaded = new Validator(structuredClone(schema), draftOf(schema));
  });
  return (value) =>
    andThen(loaded, (validator): Checked => {
      const { valid, errors } = validator.validate(value);
      return valid ? { value } : { problems: jsonSchemaProblems(errors) };
    });
}

function zodCheck(schema: z.ZodType): Check {
  const compiled = z.compile(schema);
  const convert = (result: z.ZodSafeParseResult<unknown>): Checked =>
    result.success ? { value: result.data } : { problems: zodProblems(result.error.issues) };
  let isAsync = false;
  return function check(value): MaybePromise<Checked> {
    if (isAsync) return schema.safeParseAsync(value).then(convert);
    try {
      return convert(compiled.safeParse(value));
    } catch (error) {
      if (!(error instanceof z.core.$ZodAsyncError)) throw error;
      isAsync = true;
      return check(value);
    }
  };
}

/** The JSON Schema of `schema`. Throws if a host would reject it. */
export function describe(schema: Schema, io: "input" | "output", owner: string): JsonSchema {
  let json: JsonSchema;
  try {
    json = schema instanceof z.ZodType ? toJsonSchema(schema, io) : schema;
  } catch (error) {
    throw new SetupError(
      `The ${io} of ${owner} cannot be sent to clients: ${messageOf(error)}. ` +
        "Use types that JSON has, such as z.iso.datetime() for a date.",
    );
  }
  if (isObject(json) && !draftOf(json)) {
    throw new SetupError(`The ${io} of ${owner} has a $schema that is not supported. Use 2020-12.`);
  }
  const dangling = schema === json && danglingRef(json);
  if (dangling) throw new SetupError(`The ${io} of ${owner} refers to ${dangling}. Define that.`);
  if (isObject(json) && json.type === "object") return json;
  throw new SetupError(
    `The ${io} of ${owner} must be an object at its root, or hosts drop every tool. ` +
      "Wrap it: z.object({ value: ... }).",
  );
}
