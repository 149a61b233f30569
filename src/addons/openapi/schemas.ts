import { isObject, type JsonObject, type JsonSchema } from "../../kit/mod.ts";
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
    return schema.nullable === true ? orNull(own) : own;
  }

  #keywords(schema: JsonObject, tally: Tally): JsonSchema {
    const convert = (inner: unknown): JsonSchema => this.#convert(inner, tally);
    const fields = Object.entries(objectOf(schema.properties));
    const readOnly = new Set(
      fields.filter(([, field]) => unwrap(this.document, field).readOnly).map(([name]) => name),
    );
    const out: JsonSchema = {};
    for (const [key, value] of Object.entries(schema)) {
      const isKept = VALUES.has(key) || (TEXTS.has(key) && typeof value === "string") ||
        (NUMBERS.has(key) && typeof value === "number") ||
        (key === "type" && [value].flat().every((type) => TYPES.includes(String(type)))) ||
        (key === "enum" && Array.isArray(value)) || (key === "pattern" && compiles(value));
      if (isKept) out[key] = value;
      else if (SCHEMAS.has(key)) out[key] = typeof value === "boolean" ? value : convert(value);
      else if (SCHEMA_LISTS.has(key) && arrayOf(value).length > 0) {
        // Descriptions often have choices that overlap, which `oneOf` would refuse.
        out[key === "oneOf" && !schema.anyOf ? "anyOf" : key] = arrayOf(value).map(convert);
      } else if (key === "required" && Array.isArray(value)) {
        out.required = [...new Set(value)].filter((name) => !readOnly.has(name));
      } else if (key === "properties" || key === "patternProperties") {
        const sent = Object.entries(objectOf(value)).filter(([name]) => !readOnly.has(name));
        out[key] = Object.fromEntries(sent.map(([name, field]) => [name, convert(field)]));
      }
    }
    // OpenAPI 3.0 has a flag where JSON Schema has the bound itself.
    for (
      const [flag, bound] of [["exclusiveMinimum", "minimum"], ["exclusiveMaximum", "maximum"]]
    ) {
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

/** A pattern in another language's dialect is left for the API to check. */
function compiles(pattern: unknown): boolean {
  try {
    return typeof pattern === "string" && Boolean(new RegExp(pattern, "u"));
  } catch {
    return false;
  }
}
