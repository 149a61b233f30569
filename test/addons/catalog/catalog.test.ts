import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { z } from "zod";
import { catalog } from "../../../src/addons/catalog/mod.ts";
import { review } from "../../../src/app/commands/review.ts";
import { image, source, tool } from "../../../src/kit/mod.ts";
import { connect } from "../../../src/kit/testing.ts";
import { addon, testIf } from "../../support/addons.ts";
import { githubDescription } from "../../support/npm-package.ts";
import { startHttp } from "../../support/process.ts";
import { until } from "../../support/wait.ts";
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

Deno.test("tools whose names were taken have no say in the ranking", async () => {
  const names = Array.from({ length: 20 }, (_, i) => `taken${i}`);
  const supply = [plain("a", "Rain."), plain("b", "Snow."), plain("c", "Snow.")];
  const later = source({
    name: "later",
    start: (ctx) => ctx.provide([supply, names.map((name) => plain(name, "Rain."))], () => {}),
  });
  const own = names.map((name) => plain(name, "Mine."));
  await using mcp = await connect([...own, ...catalog({ features: [later] })]);
  // Among the tools that are served, "rain" is the rarer word.
  assert.deepEqual(await found(mcp, "snow rain"), ["a", "b", "c"]);
});

Deno.test("a tool in the catalog has its own deadline, longer or not", async () => {
  const slow = plain("slow", "Slow.", { timeoutMs: 30_000, run: () => delay(400, "done") });
  const stuck = plain("stuck", "Stuck.", { run: () => new Promise(() => {}) });
  const limits = { maxCallMs: 200 };
  await using mcp = await connect(catalog({ features: [slow, stuck] }), { limits });
  assert.equal((await mcp.call("call", { name: "slow" })).text, "done");
  assert.match((await mcp.call("call", { name: "stuck" })).text, /--max-call-ms is 200/);
});

const upstreams = await addon("upstream");

testIf(upstreams)("an upstream's tools are found and called through the catalog", async () => {
  await using server = await startHttp();
  const mounted = await upstreams.upstream({ url: server.url, access: "open", prefix: "up" });
  await using mcp = await connect(catalog({ features: [mounted] }));
  await until(async () => (await found(mcp, "echo")).includes("up_echo"));
  assert.deepEqual(await listed(mcp), ["search", "describe", "call"]);
  assert.equal((await mcp.call("call", { name: "up_echo", arguments: { text: "hi" } })).text, "hi");
});

const stored = await addon("stored-tools");

testIf(stored)("stored tools join the catalog, but for one whose name is taken", async () => {
  const rows = stored.storedTools({ functions: { say: () => "Wet." } });
  async function start(ctx) {
    for (const name of ["rain", "call"]) {
      const row = { name, description: "Weather.", access: "open", kind: "function" };
      await ctx.store.set(name, { ...row, function: "say" });
    }
    await rows.start(ctx);
  }
  await using mcp = await connect(catalog({ features: [{ ...rows, start }] }));
  assert.deepEqual(await listed(mcp), ["search", "describe", "call"]);
  assert.deepEqual(await found(mcp, "weather"), ["rain"]);
  assert.equal((await mcp.call("call", { name: "rain" })).text, "Wet.");
  assert.match(mcp.log.find(({ tool }) => tool === "call").problem, /has that name/);
});

Deno.test("a tool for an MCP App alone is not handed to the model", async () => {
  // As an upstream says it. The kit itself hides a tool that says it with `ui`.
  const buy = plain("buy", "Confirm a purchase.", { meta: { ui: { visibility: ["app"] } } });
  await using mcp = await connect(catalog({ features: [buy] }));
  assert.deepEqual(await found(mcp, "purchase"), []);
  assert.match((await mcp.call("call", { name: "buy" })).text, /has no tool/);
  assert.equal((await mcp.call("buy")).text, "buy");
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

Deno.test("a word is found inside a name, whole, without its accents, and in Chinese", async () => {
  const features = [
    plain("getHTTPStatus", "Ping."),
    plain("listS3Buckets", "Storage."),
    plain("upload", "Send a video to YouTube."),
    plain("firm", "Créer une société."),
    plain("orders", "查询用户的订单列表"),
  ];
  await using mcp = await connect(catalog({ features }));
  for (const [i, query] of ["status", "bucket", "youtube", "societe", "订单"].entries()) {
    assert.deepEqual(await found(mcp, query), [features[i].name]);
  }
});

Deno.test("check has nothing to say of the catalog's own tools, which an author cannot edit", async () => {
  await using mcp = await connect(catalog({ features }));
  const { tools } = await mcp.client.listTools();
  const view = { listed: (kind) => kind === "tools" ? tools : [] };
  assert.deepEqual(review({ name: "test" }, view, new Set()), []);
});
