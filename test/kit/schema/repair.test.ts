import assert from "node:assert/strict";
import * as fc from "fast-check";
import { z } from "zod";
import { ToolError } from "../../../src/kit/mod.ts";
import { repair } from "../../../src/kit/schema/repair.ts";
import { inputParser } from "../../../src/kit/schema/schema.ts";
import { Shapes } from "../../../src/kit/schema/shapes.ts";

const RUNS = { seed: 6, numRuns: 400 };
const text = fc.oneof(fc.string(), fc.json({ maxDepth: 1 }), fc.constantFrom("null", "2", "true"));
const number = fc.double({ min: -1e15, max: 1e15, noNaN: true }).map((n) => n + 0);

// A case is a schema, a valid value, and that value as a careless host might send it.
const asIs = (schema, value) => ({ schema, value, sent: value });
const perhapsAsText = (cases) =>
  fc.tuple(cases, fc.boolean()).map(([one, isText]) =>
    isText ? { ...one, sent: JSON.stringify(one.sent) } : one
  );
const objectOf = (fields) =>
  fc.dictionary(fc.constantFrom(..."abcd"), fields).map((byName) => {
    const pick = (key) =>
      Object.fromEntries(
        Object.entries(byName).filter(([, one]) => one[key] !== undefined)
          .map(([name, one]) => [name, one[key]]),
      );
    return { schema: z.object(pick("schema")), value: pick("value"), sent: pick("sent") };
  });

const { root } = fc.letrec((tie) => ({
  root: objectOf(fc.oneof(tie("any"), tie("any"), tie("absent"))),
  absent: fc.tuple(fc.constantFrom(z.number(), z.array(z.string())), fc.constantFrom(null, "null"))
    .map(([schema, sent]) => ({ schema: schema.optional(), sent })),
  any: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(
      text.map((value) => asIs(z.string(), value)),
      fc.oneof(text, number).map((value) => asIs(z.union([z.number(), z.string()]), value)),
      fc.option(text).map((value) => asIs(z.string().nullable(), value)),
      text.map((value) => asIs(z.unknown(), value)),
      fc.constantFrom("1", "null").map((value) => asIs(z.enum(["1", "null"]), value)),
      perhapsAsText(fc.option(number).map((value) => asIs(z.number().nullable(), value))),
      perhapsAsText(fc.maxSafeInteger().map((value) => asIs(z.int(), value))),
      perhapsAsText(fc.boolean().map((value) => asIs(z.boolean(), value))),
    ),
    perhapsAsText(fc.oneof(
      tie("root"),
      tie("any").map(({ schema, value, sent }) => ({
        schema: z.array(schema),
        value: [value, value],
        sent: [sent, value],
      })),
      tie("any").map(({ schema, value, sent }) => ({
        schema: z.record(z.string(), schema),
        value: { key: value },
        sent: { key: sent },
      })),
      fc.tuple(tie("any"), tie("any")).map((pair) => ({
        schema: z.tuple(pair.map(({ schema }) => schema)),
        value: pair.map(({ value }) => value),
        sent: pair.map(({ sent }) => sent),
      })),
    )),
  ),
}));

Deno.test("a valid value is never changed", async () => {
  await fc.assert(
    fc.property(root, ({ schema, value }) => {
      // The parser would not even try a repair, so this calls it directly.
      assert.deepEqual(repair(value, new Shapes(inputParser(schema, "it").json)), value);
    }),
    RUNS,
  );
});

Deno.test("a mangled value comes back as the value that was meant", async () => {
  await fc.assert(
    fc.asyncProperty(root, async ({ schema, value, sent }) => {
      const parser = inputParser(schema, "it");
      assert.deepEqual(parser.parse(sent), value);
      assert.deepEqual(await inputParser(parser.json, "its JSON Schema").parse(sent), value);
    }),
    RUNS,
  );
});

Deno.test("any JSON at all gives a valid value or a tool error", async () => {
  const junk = fc.dictionary(
    fc.constantFrom(..."abcd", "__proto__"),
    fc.oneof(fc.jsonValue(), text),
  );
  await fc.assert(
    fc.property(root, junk, ({ schema }, args) => {
      let parsed;
      try {
        parsed = inputParser(schema, "it").parse(args);
      } catch (error) {
        return error instanceof ToolError;
      }
      return schema.safeParse(parsed).success;
    }),
    RUNS,
  );
});

Deno.test("a whole number in text is read exactly, or refused", async () => {
  const { parse } = inputParser(z.object({ n: z.number() }), "it");
  await fc.assert(
    fc.property(fc.bigInt(-(2n ** 55n), 2n ** 55n), (n) => {
      if (Number.isSafeInteger(Number(n))) assert.equal(BigInt(parse({ n: String(n) }).n), n);
      else assert.throws(() => parse({ n: String(n) }), ToolError);
    }),
    RUNS,
  );
});
