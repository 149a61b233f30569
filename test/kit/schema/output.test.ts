import assert from "node:assert/strict";
import { z } from "zod";
import { connectTool } from "../../support/one-tool.ts";

/** What a client that checks results against the list gets for `value`. */
async function sent(output, value) {
  await using mcp = await connectTool({ output, run: () => value });
  return (await mcp.call("it")).structuredContent;
}

Deno.test("a result that Zod has passed is one that a strict client takes", async () => {
  const [a, b] = [z.object({ a: z.int() }).describe("A"), z.object({ b: z.int() }).describe("B")];
  for (
    const [schema, value] of [
      [a.and(b), { a: 1, b: 2 }],
      [a.and(z.union([b, z.object({ c: z.int() })])), { a: 1, b: 2 }],
      [a.and(z.record(z.string(), z.int())), { a: 1, b: 2 }],
      [z.record(z.enum(["a", "b"]), z.int().optional()), { a: 1 }],
      [z.unknown().nullable(), undefined],
    ]
  ) assert.deepEqual((await sent(z.object({ value: schema }), { value })).value, value);
});

Deno.test("a raw output drops undeclared fields, however it is put together", async () => {
  const object = (properties, rest) => ({ type: "object", properties, ...rest });
  const [a, b] = [object({ a: object({ x: {} }) }), object({ b: {} })];
  const row = { a: { x: 1, hash: "x" }, b: 2, hash: "x" };
  for (
    const output of [
      object({ ...a.properties, b: {} }, { anyOf: [{ required: ["a"] }, { required: ["b"] }] }),
      { ...a, oneOf: [b] },
      { ...a, $ref: "#/$defs/b", $defs: { b } },
      { ...a, if: { required: ["a"] }, then: b },
      { type: "object", allOf: [a, b] },
    ]
  ) assert.deepEqual(await sent(output, row), { a: { x: 1 }, b: 2 });
  for (
    const output of [
      { type: "object" },
      object({}, { additionalProperties: true }),
      { type: "object", anyOf: [b, { type: "object" }] },
    ]
  ) assert.deepEqual(await sent(output, row), row);
});

Deno.test("an output keeps the values that JSON would lose", async () => {
  const value = { map: new Map([["a", 1]]), set: new Set([2]), big: 3n, code: "\x1b[1m" };
  const kept = { map: { a: 1 }, set: [2], big: "3", code: "\x1b[1m" };
  assert.deepEqual(await sent(z.object({ value: z.unknown() }), { value }), { value: kept });
  assert.deepEqual(await sent(z.looseObject({}), value), kept);
  assert.deepEqual(await sent({ type: "object" }, value), kept);
  const gaps = z.object({ all: z.array(z.int().optional()) });
  assert.deepEqual(await sent(gaps, { all: [1, undefined] }), { all: [1, null] });
});
