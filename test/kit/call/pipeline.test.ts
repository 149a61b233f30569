import assert from "node:assert/strict";
import { z } from "zod";
import { service, ToolError } from "../../../src/kit/mod.ts";
import { connect } from "../../../src/kit/testing.ts";
import { openTool } from "../../support/features.ts";
import { until } from "../../support/wait.ts";

Deno.test("at the deadline the outcome is unknown, the signal fires and writes are refused", async () => {
  const late = Promise.withResolvers();
  await using mcp = await connect([
    openTool("slow", async (_, { signal, store }) => {
      await new Promise((resolve) => signal.onabort = resolve);
      late.resolve(await store.set("k", 1).catch((error) => error.name));
    }, { timeoutMs: 20 }),
    openTool("get", async (_, { store }) => String(await store.get("k"))),
  ]);
  const { isError, text } = await mcp.call("slow");
  assert.ok(isError);
  assert.match(text, /timeoutMs is 20.*outcome is unknown/);
  assert.equal(await late.promise, "TimeoutError");
  assert.equal((await mcp.call("get")).text, "undefined");
});

Deno.test("calls past the in-flight limit are refused by name, and served again after", async () => {
  const gate = Promise.withResolvers();
  let entered = 0;
  await using mcp = await connect([openTool("hold", () => (entered++, gate.promise))], {
    limits: { maxCallsInFlight: 2 },
  });
  const held = [mcp.call("hold"), mcp.call("hold")];
  await until(() => entered === 2);
  await assert.rejects(mcp.call("hold"), /--max-calls-in-flight is 2/);
  gate.resolve("free");
  await Promise.all(held);
  assert.equal((await mcp.call("hold")).text, "free");
});

Deno.test("a service starts once, again after a failure, and stops in reverse order", async () => {
  const events = [];
  let attempts = 0;
  const pool = service(() => {
    if (++attempts === 1) throw new Error("not yet");
    return { [Symbol.dispose]: () => events.push("pool") };
  });
  const repo = service(async ({ use, onStop }) => {
    await use(pool);
    onStop(() => events.push("repo"));
    return "real";
  });
  const features = [openTool("use", (_, ctx) => ctx.use(repo))];
  await using mcp = await connect(features);
  assert.ok((await mcp.call("use")).isError);
  assert.deepEqual(
    (await Promise.all([mcp.call("use"), mcp.call("use")])).map(({ text }) => text),
    ["real", "real"],
  );
  await mcp.close();
  assert.deepEqual([attempts, events], [2, ["repo", "pool"]]);
  await using faked = await connect(features, { services: [[repo, "fake"]] });
  assert.equal((await faked.call("use")).text, "fake");
});

Deno.test("ctx.call and ctx.list go through the pipeline, as the same caller", async () => {
  await using mcp = await connect([
    openTool("double", ({ n }) => ({ n: n * 2, extra: 1 }), {
      input: z.object({ n: z.number() }),
      output: z.object({ n: z.number() }),
      listed: false,
    }),
    openTool("scoped", () => "no", { access: ["admin"] }),
    openTool("fails", () => Promise.reject(new ToolError("It broke."))),
    openTool("loop", (_, ctx) => ctx.call("loop")),
    openTool("via", async ({ name, args }, ctx) => (await ctx.call(name, args)).structuredContent, {
      input: z.looseObject({}),
    }),
    openTool("names", (_, ctx) => ctx.list("tools").map(({ name }) => name).join()),
  ], { caller: { id: "a" } });
  const via = async (name, args) => (await mcp.call("via", { name, args })).text;
  assert.equal(await via("double", { n: 2 }), '{"n":4}');
  assert.match(await via("double", { n: "x" }), /n: expected number/);
  assert.equal(await via("scoped"), 'Unknown tool: "scoped"');
  assert.equal(await via("fails"), "It broke.");
  assert.match(await via("loop"), /16 levels deep/);
  assert.equal((await mcp.call("names")).text, "double,fails,loop,via,names");
});

Deno.test("a handler may return something that is only awaitable", async () => {
  await using mcp = await connect([
    openTool("query", () => ({ then: (resolve) => resolve("rows") })),
  ]);
  assert.equal((await mcp.call("query")).text, "rows");
});

Deno.test("an argument that misses a raw schema's pattern is told the pattern", async () => {
  const input = { type: "object", properties: { sha: { type: "string", pattern: "^[a-f]+$" } } };
  await using mcp = await connect([openTool("show", () => "shown", { input })]);
  assert.ok((await mcp.call("show", { sha: "xyz" })).text.includes('pattern ^[a-f]+$; got "xyz"'));
  assert.equal((await mcp.call("show", { sha: "abc" })).text, "shown");
});

Deno.test("a log message and progress reach the client, whatever values they hold", async () => {
  const report = openTool("report", (_, ctx) => {
    ctx.log("error", { n: 1n, set: new Set([2]) });
    ctx.log("error", new Error("No postgres://app:pw@db"));
    ctx.progress(Infinity);
    ctx.progress(1, Infinity);
  });
  await using mcp = await connect([report], { era: "2025" });
  const heard = [];
  mcp.client.setNotificationHandler(
    "notifications/message",
    ({ params }) => heard.push(params.data),
  );
  await mcp.client.callTool({ name: "report" }, { onprogress: (update) => heard.push(update) });
  assert.deepEqual(heard, [{ n: "1", set: [2] }, "Error: No postgres://app:***@db", {
    progress: 1,
  }]);
});
