import assert from "node:assert/strict";
import { z } from "zod";
import { catalog } from "../../../src/addons/catalog/mod.ts";
import { image, source, tool } from "../../../src/kit/mod.ts";
import { connect } from "../../../src/kit/testing.ts";
import { addon, testIf } from "../../support/addons.ts";
import { githubDescription } from "../../support/npm-package.ts";
import { FRESH, TUNING } from "./requests.ts";

const plain = (name, description, more) =>
  tool({ name, description, access: "open", run: () => name, ...more });
const listed = async (mcp) => (await mcp.client.listTools()).tools.map(({ name }) => name);
const found = async (mcp, query, limit) =>
  (await mcp.call("search", { query, limit })).structuredContent.tools.map(({ name }) => name);

const features = [
  plain("addNumbers", "Work out a sum.", {
    input: z.object({ a: z.number(), b: z.number() }),
    output: z.object({ sum: z.number() }),
    run: ({ a, b }) => ({ sum: a + b }),
  }),
  plain("draw-note", "Draw a note.", { run: () => image("AP8=", "image/png") }),
  plain("delete-note", "Delete a note.", { access: ["notes:write"] }),
  plain("internal-note", "A note for pages alone.", { listed: false }),
  plain("off-note", "A note that is switched off.", { enabled: false }),
];

Deno.test("three tools stand for the rest: search, describe, call", async () => {
  await using mcp = await connect([plain("outside", "A note."), ...catalog({ features })]);
  assert.deepEqual(await listed(mcp), ["outside", "search", "describe", "call"]);
  assert.deepEqual(await found(mcp, "removing notes"), ["delete-note", "draw-note"]);
  assert.deepEqual(await found(mcp, "number"), ["addNumbers"]);
  assert.deepEqual(await found(mcp, "zebra"), []);
  const { inputSchema } = JSON.parse((await mcp.call("describe", { name: "addNumbers" })).text);
  assert.deepEqual(inputSchema.required, ["a", "b"]);

  const call = (name, args) => mcp.call("call", { name, arguments: args });
  assert.deepEqual((await call("addNumbers", '{"a":1,"b":"2"}')).structuredContent, { sum: 3 });
  assert.equal((await call("draw-note")).content[0].type, "image");
  const wrong = await call("addNumbers", { a: 1 });
  assert.equal(wrong.isError, true);
  assert.match(wrong.text, /^b: /m);
});

Deno.test("what a caller may not use looks the same as what does not exist", async () => {
  await using mcp = await connect(catalog({ features }), { caller: { id: "ann" } });
  assert.deepEqual(await found(mcp, "delete-note"), ["draw-note"]);
  for (const action of ["describe", "call"]) {
    for (const name of ["delete-note", "internal-note", "off-note", "call", "missing"]) {
      const { text } = await mcp.call(action, { name });
      assert.equal(text, `The catalog has no tool "${name}". Search it to find the name.`);
    }
  }
});

Deno.test("tools that a source provides later are hidden and found", async () => {
  let provide;
  const later = source({ name: "later", start: (ctx) => void (provide = ctx.provide) });
  await using mcp = await connect(catalog({ features: [later] }));
  assert.deepEqual(await found(mcp, "weather"), []);
  const taken = [];
  provide(
    [[plain("rain", "The weather.")], plain("call", "Weather.")],
    (one) => taken.push(one.name),
  );
  assert.deepEqual([await found(mcp, "weather"), taken], [["rain"], ["call"]]);
  assert.deepEqual(await listed(mcp), ["search", "describe", "call"]);
  provide([plain("snow", "The weather.")]);
  assert.deepEqual(await found(mcp, "weather"), ["snow"]);
  assert.equal((await mcp.call("call", { name: "snow" })).text, "snow");
});

Deno.test("two catalogs keep their tools apart", async () => {
  await using mcp = await connect([
    ...catalog({ features }),
    ...catalog({ prefix: "sky", features: [plain("rain", "A note on the weather.")] }),
  ]);
  const { tools } = (await mcp.call("sky_search", { query: "note" })).structuredContent;
  assert.deepEqual(tools, [{ name: "rain", summary: "A note on the weather." }]);
});

for (const era of ["2025", "2026"]) {
  Deno.test(`${era}: a tool in the catalog can ask, and run as a task`, async () => {
    let steps = 0;
    const slow = plain("slow", "Ask, then work.", {
      task: true,
      async run(_args, ctx) {
        await ctx.step("count", () => ++steps);
        return `${await ctx.confirm("Go on?")}`;
      },
    });
    await using mcp = await connect(catalog({ features: [slow] }), { era, answers: [true] });
    assert.equal((await mcp.call("call", { name: "slow" })).text, "true");
    assert.deepEqual([mcp.asked, steps], [["Go on?"], 1]);
  });
}

const openapi = await addon("openapi");

testIf(openapi)(
  "plain words find the right one of GitHub's operations",
  async () => {
    const spec = await githubDescription();
    const github = await openapi.openApiTools({
      spec,
      baseUrl: "http://127.0.0.1",
      access: "open",
    });
    await using mcp = await connect(catalog({ features: github }));
    for (const [requests, floor] of [[TUNING, 27], [FRESH, 23]]) {
      const missed = [];
      for (const [query, id] of requests) {
        if (!(await found(mcp, query, 5)).includes(id.replace("/", "_"))) missed.push(query);
      }
      assert.ok(requests.length - missed.length >= floor, `Missed: ${missed.join("; ")}`);
    }
  },
);
