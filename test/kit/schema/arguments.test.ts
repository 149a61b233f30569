import assert from "node:assert/strict";
import { z } from "zod";
import { ERAS } from "../../support/clients.ts";
import { connectTool } from "../../support/one-tool.ts";

const input = z.object({
  count: z.number().int().default(1),
  tags: z.array(z.string()).optional(),
  note: z.string().optional(),
});

/** What the handler gets for `args`, or else the text of the tool error. */
async function outcome(mcp, args) {
  const { content, isError } = await mcp.client.callTool({ name: "it", arguments: args });
  return isError ? content[0].text : JSON.parse(content[0].text);
}

async function expectAll(input, cases, era) {
  await using mcp = await connectTool({ input }, { era });
  for (const [args, expected] of cases) {
    const got = await outcome(mcp, args);
    if (expected instanceof RegExp) assert.match(got, expected);
    else assert.deepEqual(got, expected, JSON.stringify(args));
  }
}

for (const era of ERAS) {
  Deno.test(`${era}: a value sent as JSON text is read, unless it is valid as text`, () =>
    expectAll(input, [
      [{ count: "2" }, { count: 2 }],
      [{ tags: '["a"]' }, { count: 1, tags: ["a"] }],
      [{ count: "2", note: "3", tags: ["4", "[]"] }, { count: 2, note: "3", tags: ["4", "[]"] }],
      ['{"count":"3"}', { count: 3 }],
    ], era));

  Deno.test(`${era}: no arguments, in any spelling, give the defaults`, () =>
    expectAll(input, [null, undefined, {}, "", [], "{}"].map((args) => [args, { count: 1 }]), era));

  Deno.test(`${era}: null counts as absent, unless the schema takes it`, () =>
    expectAll(input, [
      [{ tags: null }, { count: 1 }],
      [{ count: "null", note: null }, { count: 1 }],
      [{ count: null, note: "null" }, { count: 1, note: "null" }],
    ], era));

  Deno.test(`${era}: an error names the field, what it needs and what came`, () =>
    expectAll(input, [
      [{ count: "two" }, /count: expected number; got "two"/],
      [{ count: "" }, /count: expected number; got ""/],
      [{ count: "9007199254740993" }, /count: expected number; got "9007199254740993"/],
      [{ count: "1.0000000000000000001" }, /count: expected number; got "1\.0+1"/],
      [{ count: "0x10" }, /count: expected number; got "0x10"/],
      [{ count: "2.5" }, /count: expected int; got 2\.5/],
      [{ tags: ["a", 1] }, /tags\[1\]: expected string; got 1/],
      [{ cuont: 5 }, /unknown field "cuont" \(known fields: count, tags, note\)/],
      [{ cuont: null }, /unknown field "cuont"/],
    ], era));
}

Deno.test("repair and unknown fields hold at any depth, in a recursive schema too", () => {
  const node = z.object({
    size: z.number(),
    get parts() {
      return z.array(node).optional();
    },
  });
  return expectAll(z.object({ tree: node }), [
    [{ tree: '{"size":"1","parts":"[{\\"size\\":\\"2\\",\\"parts\\":null}]"}' }, {
      tree: { size: 1, parts: [{ size: 2 }] },
    }],
    [{ tree: { size: 1, parts: [{ size: 2, sise: 3 }] } }, /unknown field "tree.parts\[0\].sise"/],
    [{ tree: { size: null } }, /tree\.size: expected number; got null/],
  ]);
});

Deno.test("a union's tag decides how its other fields are read", () => {
  const value = z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("count"), value: z.number() }),
    z.object({ kind: z.literal("label"), value: z.string() }),
  ]);
  return expectAll(z.object({ value, n: z.number() }), [
    [{ n: 1, value: { kind: "count", value: "2" } }, { n: 1, value: { kind: "count", value: 2 } }],
    [{ n: "1", value: { kind: "label", value: "2" } }, {
      n: 1,
      value: { kind: "label", value: "2" },
    }],
  ]);
});

Deno.test('"null" is null, or absent, where it fails a string\'s own check', () =>
  expectAll(z.object({ cc: z.email().optional(), due: z.iso.date().nullable() }), [
    [{ cc: "null", due: "null" }, { due: null }],
  ]));

Deno.test('z.coerce does not make 0 of "", or true of "false"', () =>
  expectAll(z.object({ n: z.coerce.number().min(0), on: z.coerce.boolean() }), [
    [{ n: "2", on: "false" }, { n: 2, on: false }],
    [{ n: "", on: true }, /n: expected number; got ""/],
    [{ n: 1, on: "" }, /on: expected boolean; got ""/],
    [{ n: "-1", on: true }, /n: Too small/],
  ]));

Deno.test("the known fields of a union are those of the member that the tag names", () => {
  const change = z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("close"), reason: z.string() }),
    z.object({ kind: z.literal("assign"), to: z.string() }),
  ]);
  return expectAll(z.object({ change }), [
    [{ change: { kind: "assign", reason: "x" } }, /"change.reason" \(known fields: kind, to\)/],
  ]);
});

Deno.test("a loose schema takes extra fields", () =>
  expectAll(z.looseObject({ n: z.number() }), [[{ n: "1", more: "2" }, { n: 1, more: "2" }]]));

Deno.test("a tool with no parameters takes Cursor's made-up one, and no other", () =>
  expectAll(undefined, [
    [{ random_string: "dummy" }, {}],
    [{ id: 7 }, /unknown field "id" \(known fields: none\)/],
  ]));

Deno.test("raw JSON Schema gets the same repair and the same errors", () => {
  const properties = {
    count: { type: "integer" },
    tags: { type: "array", items: { type: "string" } },
  };
  return expectAll({ type: "object", properties, additionalProperties: false }, [
    [{ count: "2", tags: null }, { count: 2 }],
    [{ count: "two" }, /count: .*"integer".*; got "two"/],
    [{ cuont: 5 }, /unknown field "cuont" \(known fields: count, tags\)/],
  ]);
});

Deno.test("an error about 100,000 bad items stays short", async () => {
  await using mcp = await connectTool({ input });
  const text = await outcome(mcp, { tags: Array(100_000).fill(1) });
  assert.match(text, /tags\[9\].*\nand more$/);
  assert.ok(text.length < 1000);
});
