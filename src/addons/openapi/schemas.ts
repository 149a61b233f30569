import { isObject, isPattern, type JsonObject, type JsonSchema } from "../../kit/mod.ts";
import { arrayOf, objectOf, resolve, target, unwrap } from "./document.ts";

/** A larger schema is written once, under `$defs`, or nested references could grow without end. */
const MAX_INLINE_NODES = 500;
const TYPES = ["string", "number", "integer", "boolean", "array", "object", "null"];
const words = (text: string): Set<string> => new Set(text.split(" "));
const TEXTS = words("description format contentEncoding contentMediaType");
const NUMBERS = words(
  "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems " +
    "maxItems minProperties maxProperties",
);
const VALUES = words("const default deprecated uniqueItems");
const SCHEMAS = words("items additionalProperties propertyNames contains not if then else");
const SCHEMA_LISTS = words("allOf anyOf oneOf prefixItems");
const BOUNDS = { exclusiveMinimum: "minimum", exclusiveMaximum: "maximum" };

/** What a schema brings with it: its size when written out, and the references left in it. */
interface Tally {
  nodes: number;
  refs: Set<string>;
}

interface Named extends Tally {
  key: string;
  /** Missing while it is being converted. */
  schema?: JsonSchema;
  isRecursive?: boolean;
}

/** Turns a document's schemas into JSON Schema 2020-12 for requests. Each is converted once. */
export class Schemas {
  #named = new Map<string, Named>();
  #keys = new Set<string>();

  constructor(private document: JsonObject) {}

  /** The schema with its references written inline, but for those that recur or are large. */
  convert(schema: unknown): JsonSchema {
    const tally: Tally = { nodes: 0, refs: new Set() };
    const converted = this.#convert(schema, tally);
    const defs = new Map<string, JsonSchema>();
    for (const ref of tally.refs) {
      const { key, schema, refs } = this.#follow(ref);
      defs.set(key, schema!);
      for (const next of refs) tally.refs.add(next);
    }
    if (defs.size === 0) return converted;
    const entries = [...defs].map(([key, def]) => [key, withoutLoops(def, defs, [key])]);
    return { ...converted, $defs: Object.fromEntries(entries) };
  }

  #convert(schema: unknown, tally: Tally): JsonSchema {
    tally.nodes++;
    if (!isObject(schema)) return schema === false ? { not: {} } : {};
    let own = this.#keywords(schema, tally);
    if (typeof schema.$ref === "string") {
      const { description, ...rules } = own;
      const named = this.#use(schema.$ref, tally);
      own = Object.keys(rules).length > 0 ? { ...rules, allOf: [named] } : { ...named };
      if (description) own.description = description;
    }
    const readOnly = this.#readOnlyFields(schema);
    if (readOnly.length > 0) own = notRequiring(readOnly, own);
    return schema.nullable === true ? orNull(own) : own;
  }

  #keywords(schema: JsonObject, tally: Tally): JsonSchema {
    const convert = (inner: unknown): JsonSchema => this.#convert(inner, tally);
    const out: JsonSchema = {};
    for (const [key, value] of Object.entries(schema)) {
      if (isKeptAsItIs(key, value)) out[key] = value;
      else if (SCHEMAS.has(key)) out[key] = typeof value === "boolean" ? value : convert(value);
      else if (SCHEMA_LISTS.has(key) && arrayOf(value).length > 0) {
        // Descriptions often have choices that overlap, which `oneOf` would refuse.
        out[key === "oneOf" && !schema.anyOf ? "anyOf" : key] = arrayOf(value).map(convert);
      } else if (key === "required" && Array.isArray(value)) {
        out.required = [...new Set(value)];
      } else if (key === "properties" || key === "patternProperties") {
        const sent = Object.entries(objectOf(value)).filter(([, one]) => !this.#isReadOnly(one));
        out[key] = Object.fromEntries(sent.map(([name, field]) => [name, convert(field)]));
      }
    }
    // OpenAPI 3.0 has a flag where JSON Schema has the bound itself.
    for (const [flag, bound] of Object.entries(BOUNDS)) {
      if (schema[flag] !== true || !(bound in out)) continue;
      out[flag] = out[bound];
      delete out[bound];
    }
    // As `type: string, enum: [1.0, 2.0]` in YAML. No value could pass both, so they become hints.
    if (arrayOf(out.enum).some((value) => contradicts(value, out.type))) {
      out.examples = out.enum;
      delete out.enum;
    }
    // This is no format of the standard, and the validator takes it to mean a public address.
    if (out.format === "url") delete out.format;
    // Some model APIs refuse an array without `items`.
    if (out.type === "array") out.items ??= {};
    return out;
  }

  #isReadOnly(field: unknown): boolean {
    return Boolean(unwrap(this.document, field).readOnly);
  }

  /** The names of a schema's read-only fields, and of those in the parts of its `allOf`. */
  #readOnlyFields(node: unknown, seen = new Set<unknown>()): string[] {
    if (seen.has(node)) return [];
    seen.add(node);
    const { properties, allOf } = resolve(this.document, node);
    const own = Object.entries(objectOf(properties)).filter(([, one]) => this.#isReadOnly(one));
    const inherited = arrayOf(allOf).flatMap((part) => this.#readOnlyFields(part, seen));
    return [...own.map(([name]) => name), ...inherited];
  }

  #use(ref: string, tally: Tally): JsonSchema {
    const named = this.#follow(ref);
    named.isRecursive ||= !named.schema;
    if (named.isRecursive || named.nodes > MAX_INLINE_NODES) {
      tally.refs.add(ref);
      return { $ref: `#/$defs/${named.key}` };
    }
    tally.nodes += named.nodes;
    for (const inner of named.refs) tally.refs.add(inner);
    return named.schema!;
  }

  #follow(ref: string): Named {
    let named = this.#named.get(ref);
    if (named) return named;
    // This throws for references that lead only to one another.
    resolve(this.document, { $ref: ref });
    let key = ref.split("/").at(-1)!.replace(/[^\w.-]/g, "_");
    while (this.#keys.has(key)) key += `_${this.#keys.size}`;
    this.#keys.add(key);
    this.#named.set(ref, named = { key, nodes: 0, refs: new Set() });
    try {
      named.schema = this.#convert(target(this.document, ref), named);
    } catch (error) {
      this.#named.delete(ref);
      throw error;
    }
    return named;
  }
}

function isKeptAsItIs(key: string, value: unknown): boolean {
  if (TEXTS.has(key)) return typeof value === "string";
  if (NUMBERS.has(key)) return typeof value === "number";
  if (key === "type") return [value].flat().every((type) => TYPES.includes(String(type)));
  if (key === "enum") return Array.isArray(value);
  // A pattern in another language's dialect is left for the API to check.
  if (key === "pattern") return typeof value === "string" && isPattern(value);
  return VALUES.has(key);
}

/** A copy in which neither the schema nor a part of its `allOf` requires one of `names`. */
function notRequiring(names: string[], schema: JsonSchema): JsonSchema {
  const { required, allOf } = schema;
  const copy = { ...schema };
  if (Array.isArray(required)) copy.required = required.filter((name) => !names.includes(name));
  if (Array.isArray(allOf)) copy.allOf = allOf.map((part) => notRequiring(names, part));
  return copy;
}

/**
 * A pet is a cat or a dog, and a cat is a pet with more: a validator would follow that for ever.
 * This drops a reference that leads back to one of `open` without going into the value.
 */
function withoutLoops(
  schema: JsonSchema,
  defs: Map<string, JsonSchema>,
  open: string[],
): JsonSchema {
  if (typeof schema.$ref === "string") {
    const key = schema.$ref.split("/").at(-1)!;
    if (open.includes(key)) return {};
    const cut = withoutLoops(defs.get(key)!, defs, [...open, key]);
    return cut === defs.get(key) ? schema : cut;
  }
  for (const keyword of ["allOf", "anyOf", "oneOf"]) {
    const parts = arrayOf(schema[keyword]).map(objectOf);
    const cut = parts.map((part) => withoutLoops(part, defs, open));
    if (cut.some((part, i) => part !== parts[i])) schema = { ...schema, [keyword]: cut };
  }
  return schema;
}

function orNull(schema: JsonSchema): JsonSchema {
  const { type, enum: values, $ref, allOf, anyOf, oneOf } = schema;
  if ($ref || allOf || anyOf || oneOf) return { anyOf: [schema, { type: "null" }] };
  const withNull = { ...schema };
  if (type) withNull.type = [...new Set([type, "null"].flat())];
  if (values) withNull.enum = [...new Set([...arrayOf(values), null])];
  return withNull;
}

function contradicts(value: unknown, type: unknown): boolean {
  if (value === null || typeof type !== "string") return false;
  return (Array.isArray(value) ? "array" : typeof value) !== type.replace("integer", "number");
}
