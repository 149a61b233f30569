import type { SchemaDraft } from "@cfworker/json-schema";
import { z } from "zod";
import { isObject, type JsonObject } from "../json.ts";

/** A JSON Schema, as it is sent to clients. */
export type JsonSchema = JsonObject;

const DRAFTS: [string, SchemaDraft][] = [
  ["2020-12", "2020-12"],
  ["2019-09", "2019-09"],
  ["draft-07", "7"],
  ["draft-06", "7"],
  ["draft-04", "4"],
];

// Zod moves a schema with an `id` into `$defs`, which some hosts reject.
class WithoutIds extends z.core.$ZodRegistry<z.core.GlobalMeta> {
  override get(schema: z.core.$ZodType): z.core.GlobalMeta | undefined {
    const meta = z.globalRegistry.get(schema);
    if (!meta?.id) return meta;
    const { id: _id, ...rest } = meta;
    return rest;
  }
}

/** JSON Schema 2020-12 for what `schema` takes or gives, with all but recursion written inline. */
export function toJsonSchema(schema: z.ZodType, io: "input" | "output"): JsonSchema {
  // 2020-12 is MCP's default dialect, and some hosts refuse the `$schema` keyword itself.
  const { $schema: _dialect, ...json } = z.toJSONSchema(schema, {
    io,
    metadata: new WithoutIds(),
    override({ zodSchema, jsonSchema }) {
      const { def } = zodSchema._zod;
      if (def.type === "object" && !def.catchall) jsonSchema.additionalProperties = false;
      // A pattern has no flags, so it would refuse what the regular expression takes.
      const hasFlags = (check: z.core.$ZodCheck): boolean =>
        check instanceof z.core.$ZodCheckRegex && /[ims]/.test(check._zod.def.pattern.flags);
      if (def.checks?.some(hasFlags)) delete jsonSchema.pattern;
      // These take `undefined`, which JSON leaves out.
      if (io === "output" && def.type === "object") {
        jsonSchema.required &&= jsonSchema.required.filter((name) => !mayVanish(def.shape[name]));
      }
      if (io === "output" && def.type === "record" && mayVanish(def.valueType)) {
        delete jsonSchema.required;
      }
      // In an array, it becomes `null`.
      if (io === "output" && def.type === "array" && def.element._zod.def.type === "optional") {
        jsonSchema.items = { anyOf: [Object(jsonSchema.items), { type: "null" }] };
      }
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  visitSchemas(json, (schema) => suitHosts(schema, io));
  return json;
}

function mayVanish({ _zod: { def } }: z.core.$ZodType): boolean {
  // Zod has no type that spans the kinds' definitions.
  const { type, innerType, options } = def as typeof def & {
    innerType?: z.core.$ZodType;
    options?: z.core.$ZodType[];
  };
  if (type === "nullable" || type === "readonly") return mayVanish(innerType!);
  return /^(any|unknown|optional)$/.test(type) || (type === "union" && options!.some(mayVanish));
}

/** Rewrites what is right by the standard, and yet makes some host refuse a tool or a result. */
function suitHosts(schema: JsonSchema, io: "input" | "output"): void {
  const { type, prefixItems, items, pattern } = schema;
  if (Array.isArray(type) && !schema.anyOf) {
    schema.anyOf = type.map((type) => ({ type }));
    delete schema.type;
  }
  // Every array needs `items`. A tuple's length is held by `maxItems`.
  if (Array.isArray(prefixItems) && !items) schema.items = { anyOf: structuredClone(prefixItems) };
  // Each part of an intersection would refuse the fields of the others, so nothing would fit.
  if (Array.isArray(schema.allOf)) schema.allOf.forEach(openUp);
  if (typeof pattern === "string" && !isPattern(pattern)) delete schema.pattern;
  // Zod has checked the result. A client that reads these a little differently would discard it.
  if (io === "output") {
    for (const keyword of ["format", "pattern", "minLength", "multipleOf"]) delete schema[keyword];
  }
}

function openUp(part: JsonSchema): void {
  if (part.additionalProperties === false) delete part.additionalProperties;
  for (const members of [part.anyOf, part.oneOf]) {
    if (Array.isArray(members)) members.forEach(openUp);
  }
}

/** True if validators can compile `pattern`, which they do in Unicode mode. */
export function isPattern(pattern: string): boolean {
  try {
    return Boolean(new RegExp(pattern, "u"));
  } catch {
    return false;
  }
}

const BY_NAME = ["properties", "patternProperties", "$defs", "definitions"];
const NESTED = "items prefixItems additionalProperties propertyNames anyOf oneOf allOf not".split(
  " ",
);

/** Calls `visit` on every schema in `schema`, inner ones first, with the fields that lead to it. */
export function visitSchemas(
  schema: unknown,
  visit: (schema: JsonSchema, path: string[]) => void,
  path: string[] = [],
): void {
  if (Array.isArray(schema)) return schema.forEach((inner) => visitSchemas(inner, visit, path));
  if (!isObject(schema)) return;
  for (const [keyword, value] of Object.entries(schema)) {
    if (NESTED.includes(keyword)) visitSchemas(value, visit, path);
    if (!BY_NAME.includes(keyword) || !isObject(value)) continue;
    for (const [name, inner] of Object.entries(value)) visitSchemas(inner, visit, [...path, name]);
  }
  visit(schema, path);
}

/** True if some place in `root` takes a value of any type. */
export function takesAnything(root: JsonSchema): boolean {
  let found = false;
  visitSchemas(root, ({ type, anyOf, oneOf, allOf, $ref }) => {
    found ||= !(type ?? anyOf ?? oneOf ?? allOf ?? $ref);
  });
  return found;
}

/** A reference to a definition that no part of `root` has. */
export function danglingRef(root: JsonSchema): string | undefined {
  const [refs, defined] = [new Set<string>(), new Set<string>()];
  visitSchemas(root, ({ $ref, $defs, definitions }) => {
    if (typeof $ref === "string" && /^#\/(\$defs|definitions)\/[\w.-]+$/.test($ref)) refs.add($ref);
    for (const name of Object.keys($defs ?? {})) defined.add(`#/$defs/${name}`);
    for (const name of Object.keys(definitions ?? {})) defined.add(`#/definitions/${name}`);
  });
  return [...refs.difference(defined)][0];
}

/** The schemas of an object's fields, by name. */
export function propertiesOf(schema: JsonSchema): Record<string, JsonSchema> {
  // A field's schema may also be a boolean, which has no keywords to read.
  return isObject(schema.properties) ? schema.properties as Record<string, JsonSchema> : {};
}

export function isRequired(schema: JsonSchema, name: string): boolean {
  return Array.isArray(schema.required) && schema.required.includes(name);
}

/** The dialect that a schema declares, or `undefined` for one that we cannot check values against. */
export function draftOf({ $schema = "2020-12" }: JsonSchema): SchemaDraft | undefined {
  return DRAFTS.find(([name]) => typeof $schema === "string" && $schema.includes(name))?.[1];
}
