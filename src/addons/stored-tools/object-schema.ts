import { z } from "zod";
import { isPattern } from "../../kit/mod.ts";

const typeName = z.enum(["object", "array", "string", "number", "integer", "boolean", "null"]);
const count = z.int().nonnegative();
const pattern = z.string().refine(isPattern, "Not a regular expression");
const inner = z.lazy((): z.ZodType => z.union([keywords, z.boolean()]));

/** The keywords of JSON Schema 2020-12 that a client or a validator would trip over if wrong. */
const keywords = z.looseObject({
  type: z.union([typeName, z.array(typeName).min(1)], "Not a JSON Schema type"),
  title: z.string(),
  description: z.string(),
  properties: z.record(z.string(), inner),
  patternProperties: z.record(pattern, inner),
  additionalProperties: inner,
  propertyNames: inner,
  required: z.array(z.string()),
  items: inner,
  prefixItems: z.array(inner),
  contains: inner,
  allOf: z.array(inner).min(1),
  anyOf: z.array(inner).min(1),
  oneOf: z.array(inner).min(1),
  not: inner,
  if: inner,
  then: inner,
  else: inner,
  enum: z.array(z.unknown()).min(1),
  pattern,
  format: z.string(),
  minimum: z.number(),
  maximum: z.number(),
  exclusiveMinimum: z.number(),
  exclusiveMaximum: z.number(),
  multipleOf: z.number().positive(),
  minLength: count,
  maxLength: count,
  minItems: count,
  maxItems: count,
  $ref: z.never("Some hosts reject $ref. Write the schema inline"),
  $schema: z.never("Some hosts reject $schema. Leave it out"),
}).partial();

/** A row's `input` or `output`. A host that rejects one tool's schema drops every tool. */
export const objectSchema = keywords.extend({
  type: z.literal("object"),
  properties: z.record(z.string(), keywords).optional(),
});
