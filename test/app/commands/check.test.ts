import assert from "node:assert/strict";
import { z } from "zod";
import { review } from "../../../src/app/commands/review.ts";
import { prompt, resource } from "../../../src/kit/mod.ts";
import { View } from "../../../src/kit/registry.ts";
import { oneTool } from "../../support/one-tool.ts";
import { run } from "../../support/process.ts";

const description = "Find a note. Use it to look one up, not to list them. Returns its text.";
const tool = (options) => oneTool({ description, ...options });
const withField = (field, root) => ({
  input: { type: "object", properties: { id: { description: "Id", ...field } }, ...root },
});

function findings(tools, server) {
  return review({ name: "notes", ...server }, new View(tools), new Set(['sk-"12345']))
    .map(({ level, subject, text }) => `${level}: ${subject}: ${text}`);
}

Deno.test("a well-made tool has no findings, in any language", () => {
  assert.deepEqual(findings([tool({ input: z.object({ id: z.int().describe("Id") }) })]), []);
  const japanese = findings([tool({ description: "メモを名前で検索して、その本文を返します。" })]);
  assert.ok(japanese.every((line) => line.startsWith("warning")));
});

Deno.test("each fault gives one finding that names it", () => {
  const $defs = { id: { type: "string" } };
  const node = z.object({ next: z.lazy(() => node).optional().describe("Next") });
  for (
    const [options, expected] of [
      [{ name: "x".repeat(60) }, /^error: .*mcp__notes__x+, which is over 64/],
      [{ description: "Gets notes" }, /^error: .*too vague/],
      [{ description: "Finds a note by name." }, /^warning: .*to use it, or when not, or what it/],
      [{ description: `${description} sk-"12345` }, /^error: tool it: shows a secret's value/],
      [{ input: z.object({ id: z.any().describe("Id") }) }, /^error: .*input\.id has no type/],
      [{ input: z.object({ id: z.string() }) }, /^warning: .*id has no description/],
      [{ input: z.object({ "a[b]": z.int().describe("B") }) }, /^error: .*the name "a\[b\]"/],
      [{ input: node }, /^warning: .*\$ref/],
      [withField({ type: "array" }), /^error: .*input\.id, an array with no items/],
      [withField({ type: "string", pattern: "[\\w-.]" }), /^error: .*pattern of input\.id/],
      [withField({ type: ["string", "null"] }), /^warning: .*list of types/],
      [withField({ $ref: "#/$defs/id" }, { $defs }), /^error: .*\$ref of input\.id/],
      [withField({ type: "string" }, { oneOf: [{}] }), /^error: .*oneOf at the root/],
      [withField({ type: "string" }, { $schema: "draft-07" }), /^error: .*dialect of its input/],
    ]
  ) {
    const found = findings([tool(options)]);
    assert.equal(found.length, 1, `${expected}: ${found}`);
    assert.match(found[0], expected);
  }
  assert.match(
    findings([], { instructions: 'Send sk-"12345' })[0],
    /^error: server: shows a secret/,
  );
});

Deno.test("a description that is still a TODO gets a warning, on every kind of feature", () => {
  const options = { name: "it", description: `TODO: ${description}`, access: "open" };
  const features = [
    tool(options),
    resource({ ...options, uri: "it://{id}", read: () => "" }),
    prompt({ ...options, run: () => "" }),
  ];
  assert.deepEqual(
    findings(features),
    ["tool", "resource", "prompt"].map((kind) =>
      `warning: ${kind} it: its description has a TODO.`
    ),
  );
});

Deno.test("many tools, or a large list, get a warning", () => {
  const tools = Array.from({ length: 11 }, (_, i) => tool({ name: `t${i}` }));
  assert.deepEqual(findings(tools.slice(1)), []);
  assert.match(findings(tools).join(), /^warning: server: has 11 tools/);
  const large = tool({ name: "large", description: description.repeat(600) });
  assert.match(findings([tools[0], large]).join(), /over 10000 tokens\. The largest is large/);
});

Deno.test("check exits with 1 on errors, and gives the list's size", async () => {
  const { code, stdout } = await run({ args: ["check"] });
  assert.equal(code, 1);
  assert.match(stdout, /^error: tool echo: its description is too vague/m);
  assert.match(stdout, /^\d+ tools, about \d+ tokens .* \d+ errors, \d+ warnings\.$/m);
});
