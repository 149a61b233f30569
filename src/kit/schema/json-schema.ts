import { z } from "zod";
import { isObject, type JsonObject } from "../json.ts";

/** A JSON Schema, as it is sent to clients. */
export type JsonSchema = JsonObject;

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
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  return json;
}

/** The schemas of an object's fields, by name. */
export function propertiesOf(schema: JsonSchema): Record<string, JsonSchema> {
  // A field's schema may also be a boolean, which has no keywords to read.
  return isObject(schema.properties) ? schema.properties as Record<string, JsonSchema> : {};
}

export function isRequired(schema: JsonSchema, name: string): boolean {
  return Array.isArray(schema.required) && schema.required.includes(name);
}
