import assert from "node:assert/strict";
import * as fc from "fast-check";
import { z } from "zod";
import { allFlags } from "../../../src/app/settings/config.ts";
import { flag, flags } from "../../../src/app/settings/flags.ts";
import { parseValue } from "../../../src/app/settings/value.ts";
import { SetupError } from "../../../src/kit/mod.ts";

const RUNS = { seed: 6, numRuns: 500 };
const parse = (schema, text, extras) =>
  parseValue(flag("IT", schema, "It", extras), [text], "here");

Deno.test("text is read as its setting's type", () => {
  for (
    const [schema, text, expected] of [
      [z.boolean(), "Yes", true],
      [z.boolean(), "0", false],
      [z.int(), " 80 ", 80],
      [z.string(), "007", "007"],
      [z.enum(["info"]), "INFO", "info"],
      [z.array(z.string()), "a, b,", ["a", "b"]],
      [z.array(z.string()), '["a,b"]', ["a,b"]],
      [z.array(z.int()), "1,2", [1, 2]],
      [z.array(z.number()), "[1.5, 2]", [1.5, 2]],
      [z.array(z.boolean()), "[true]", [true]],
      [z.array(z.object({ a: z.int() })), '[{"a":1},{"a":2}]', [{ a: 1 }, { a: 2 }]],
      [z.array(z.string()), "[::1],a", ["[::1]", "a"]],
      [z.object({ a: z.int() }), '{"a":1}', { a: 1 }],
      [z.coerce.date(), "2027-01-02", new Date("2027-01-02")],
    ]
  ) assert.deepEqual(parse(schema, text), expected);
  const headers = ["A: 1, 2", "B: 3"];
  assert.deepEqual(parseValue(flags.headers, [headers.join(", ")], "here"), headers);
});

Deno.test("the public address is spelt as clients spell it in a token's audience", () => {
  const url = parseValue(flags.publicBaseUrl, ["https://MCP.Example.com:443/team"], "here");
  assert.equal(url, "https://mcp.example.com/team");
});

Deno.test("a wrong value is named, unless it is a secret", () => {
  assert.throws(
    () => parse(z.int(), "1,000"),
    /IT \(--it\), from here: expected number; got "1,000"/,
  );
  assert.throws(() => parse(z.boolean(), "ture"), /expected boolean; got "ture"/);
  assert.throws(() => parse(z.url(), "hunter2", { secret: true }), /Invalid URL$/);
  const json = z.string().transform((text) => JSON.parse(text));
  assert.throws(() => parse(json, "x"), /IT \(--it\), from here: .*not valid JSON/);
  assert.throws(() => parse(json, "hunter2", { secret: true }), /here: the value cannot be read$/);
  assert.throws(() => parse(z.string(), "${TOKEN}"), /nothing filled in \$\{TOKEN\}/);
});

Deno.test("a value comes back from its own text", async () => {
  await fc.assert(
    fc.property(fc.string(), fc.maxSafeInteger(), fc.array(fc.string()), (text, n, list) => {
      assert.equal(parse(z.string(), text), text);
      assert.equal(parse(z.int(), String(n)), n);
      assert.deepEqual(parse(z.array(z.string()), JSON.stringify(list)), list);
    }),
    RUNS,
  );
});

Deno.test("any text gives any flag a valid value, or an error that names it", async () => {
  const text = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.json(),
    fc.double().map(String),
    fc.webUrl(),
  );
  await fc.assert(
    fc.property(fc.constantFrom(...allFlags()), text, (flag, text) => {
      try {
        return parseValue(flag, [text], "here") !== undefined;
      } catch (error) {
        return error instanceof SetupError && error.message.startsWith(flag.env);
      }
    }),
    RUNS,
  );
});
