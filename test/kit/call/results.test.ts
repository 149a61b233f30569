import assert from "node:assert/strict";
import { z } from "zod";
import { audio, image, link, rawResult, ToolError } from "../../../src/kit/mod.ts";
import { ERAS, openBinding } from "../../support/clients.ts";
import { connectTool } from "../../support/one-tool.ts";
import { until } from "../../support/wait.ts";

/** The result of a tool with these options, through a client that checks it against the list. */
async function resultOf(options, connectOptions) {
  await using mcp = await connectTool(options, connectOptions);
  return { ...await mcp.call("it"), log: mcp.log };
}

const raise = (error) => () => {
  throw error;
};

for (const era of ERAS) {
  Deno.test(`${era}: fields that the output does not declare are sent nowhere`, async () => {
    const row = { id: 1, hash: "x", tags: [{ name: "a", owner: "y" }] };
    const output = z.object({ id: z.number(), tags: z.array(z.object({ name: z.string() })) });
    const object = (properties) => ({ type: "object", properties });
    const raw = object({ id: {}, tags: { type: "array", items: object({ name: {} }) } });
    const wrapped = rawResult({ structuredContent: row });
    for (const [schema, value] of [[output, row], [raw, row], [output, wrapped]]) {
      const result = await resultOf({ output: schema, run: () => value }, { era });
      assert.deepEqual(result.structuredContent, { id: 1, tags: [{ name: "a" }] });
      assert.equal(result.text, '{"id":1,"tags":[{"name":"a"}]}');
    }
  });

  Deno.test(`${era}: a tool with an output gives an error whenever it has no data`, async () => {
    const output = z.object({ id: z.number() });
    for (
      const [options, text] of [
        [{ run: raise(new ToolError("No such id.")) }, /^No such id\.$/],
        [{ run: () => ({ id: "1" }) }, /The tool failed/],
        [{ run: () => link("notes://1") }, /The tool failed/],
        [{ run: () => rawResult({ isError: true, content: [], structuredContent: {} }) }, /^$/],
        [{ task: true, run: (_, ctx) => ctx.sleep(60_000) }, /call check-job/],
      ]
    ) {
      const result = await resultOf({ output, ...options }, { era, limits: { maxTaskWaitMs: 1 } });
      assert.deepEqual([result.isError, result.structuredContent], [true, undefined]);
      assert.match(result.text, text);
    }
  });

  Deno.test(`${era}: what Zod takes as output, a strict client takes too`, async () => {
    const output = z.object({
      url: z.url(),
      at: z.iso.datetime({ local: true }),
      code: z.string().regex(/^[\w-.]+$/i),
      price: z.number().multipleOf(0.01),
      extra: z.unknown(),
    });
    const data = { url: "https://é.example/a b", at: "2027-01-01T09:00", code: "A", price: 0.07 };
    const result = await resultOf({ output, run: () => ({ ...data, extra: undefined }) }, { era });
    assert.deepEqual(result.structuredContent, data);
  });

  Deno.test(`${era}: an unexpected error's cause is in the log alone, masked`, async () => {
    const env = { FIXTURE_SECRET: "sk-12345" };
    await using mcp = await openBinding({ era, transport: "http", env });
    const { text, isError } = await mcp.call("throw");
    const [, reference] = text.match(/^The tool failed\. .* under (\w+)\.$/);
    assert.ok(isError);
    const { cause } = await until(() =>
      mcp.server.log.find((line) => line.reference === reference)
    );
    assert.match(cause, /connect postgres:\/\/app:\*\*\*@db with \*\*\*\n/);
  });

  Deno.test(`${era}: long text is cut, counted, and linked to in full`, async () => {
    const whole = "🌍x".repeat(100_000);
    await using mcp = await connectTool({ run: () => whole }, { era });
    const { text, content } = await mcp.call("it");
    assert.match(text, /\[Showing 60000 of 300000 characters\./);
    assert.ok(text.length < 60_200 && text.isWellFormed());
    assert.equal(await mcp.read(content.at(-1).uri), whole);
  });
}

Deno.test("terminal codes and halves of characters are kept from the model", async () => {
  const said = "\x1b[31mred\x1b[0m \x1b]8;;https://example.com\x07a\x1b]8;;\x07 \ud83d";
  const clean = "red a \ufffd";
  const json = JSON.stringify({ said: clean });
  assert.equal((await resultOf({ run: () => said })).text, clean);
  assert.equal((await resultOf({ run: raise(new ToolError(said)) })).text, clean);
  assert.equal((await resultOf({ run: () => ({ said }) })).text, json);
  const result = await resultOf({ output: z.object({ said: z.string() }), run: () => ({ said }) });
  assert.equal(result.text, json);
  assert.equal(result.structuredContent.said, said.toWellFormed());
});

Deno.test("values that JSON lacks are not lost", async () => {
  const row = { id: 2n ** 60n, by: new Map([["a", new Set([1])]]), bytes: new Uint8Array(3) };
  const { text } = await resultOf({ run: () => row });
  assert.equal(text, '{"id":"1152921504606846976","by":{"a":[1]},"bytes":"AAAA"}');
});

Deno.test("a data URL, or URL-safe base64, is sent as plain base64", async () => {
  const run = () => [image("data:image/png;base64,+/8=", "image/png"), audio("-_8", "audio/wav")];
  assert.deepEqual((await resultOf({ run })).content.map(({ data }) => data), ["+/8=", "+/8="]);
});
