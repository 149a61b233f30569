import assert from "node:assert/strict";
import { z } from "zod";
import { oneTool } from "../../support/one-tool.ts";

const listed = (input) => JSON.parse(JSON.stringify(oneTool({ input }).listing.inputSchema));
const field = (schema) => listed(z.object({ field: schema })).properties.field;

Deno.test("a schema that is named or used twice is written inline, with no dialect", () => {
  const point = z.object({ x: z.number() }).meta({ id: "Point" });
  const inline = {
    type: "object",
    properties: { x: { type: "number" } },
    required: ["x"],
    additionalProperties: false,
  };
  assert.deepEqual(listed(z.object({ from: point, to: point })), {
    type: "object",
    properties: { from: inline, to: inline },
    required: ["from", "to"],
    additionalProperties: false,
  });
});

Deno.test("a root that is not an object is refused when the tool is defined", () => {
  const union = z.union([z.object({ a: z.string() }), z.object({ b: z.string() })]);
  for (const schema of [z.string(), z.array(z.string()), union, { type: "array" }, {}]) {
    assert.throws(() => oneTool({ input: schema }), /input of tool "it" must be an object/);
    assert.throws(() => oneTool({ output: schema }), /output of tool "it" must be an object/);
  }
});

Deno.test("a type that JSON lacks is refused, with one to use", () => {
  assert.throws(() => field(z.date()), /cannot be sent to clients.*z\.iso\.datetime/);
});

Deno.test("raw JSON Schema is listed as it was written, before and after a call", async () => {
  const input = {
    $schema: "http://json-schema.org/draft-07/schema#",
    type: "object",
    properties: { id: { $ref: "#/definitions/id" } },
    definitions: { id: { type: ["integer", "null"] } },
  };
  const written = structuredClone(input);
  const { listing, parse } = oneTool({ input });
  assert.deepEqual(await parse({ id: "3" }), { id: 3 });
  assert.deepEqual(listing.inputSchema, written);
});

Deno.test("every array has items, a tuple too", () => {
  assert.deepEqual(field(z.array(z.any())).items, {});
  const { items, maxItems } = field(z.tuple([z.number(), z.string()]));
  assert.deepEqual([items, maxItems], [{ anyOf: [{ type: "number" }, { type: "string" }] }, 2]);
});

Deno.test("a type is never a list", () => {
  assert.deepEqual(field(z.string().nullable()), { anyOf: [{ type: "string" }, { type: "null" }] });
});

Deno.test("a pattern is left out if a client would misread it, and is still enforced", () => {
  assert.equal(field(z.string().regex(/^a+$/)).pattern, "^a+$");
  for (const regex of [/^abc$/i, /^[\w-.]+$/]) {
    assert.equal(field(z.string().regex(regex)).pattern, undefined);
    const { parse } = oneTool({ input: z.object({ s: z.string().regex(regex) }) });
    assert.deepEqual(parse({ s: "ABC" }), { s: "ABC" });
    assert.throws(() => parse({ s: "?" }), /must match pattern/);
  }
});
