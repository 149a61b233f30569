import assert from "node:assert/strict";
import { z } from "zod";
import { defineServer, schedule, setting, source } from "../../../src/kit/mod.ts";
import { connect } from "../../../src/kit/testing.ts";
import { openPrompt, openResource, openTool } from "../../support/features.ts";
import { until } from "../../support/wait.ts";

const run = () => "ok";
const serverOf = (...features) => defineServer({ name: "t", version: "1", features });
const toolNames = async ({ client }) => (await client.listTools()).tools.map(({ name }) => name);

Deno.test("a wrong definition fails at once, and says how to fix it", () => {
  for (
    const [define, advice] of [
      [() => openTool("has space", run), /letters, digits/],
      [() => openTool("x".repeat(65), run), /1 to 64/],
      [() => openTool("a", run, { access: undefined }), /needs access: "open"/],
      [() => openTool("a", run, { access: [] }), /needs access/],
      [() => openTool("a", run, { access: "admin" }), /list of scopes/],
      [() => openTool("a", run, { description: " " }), /needs a description/],
      [() => openTool("a", undefined), /needs a run function/],
      [() => openTool("a", run, { input: z.string() }), /Wrap it: z\.object/],
      [() => openTool("a", run, { output: z.object({ at: z.date() }) }), /z\.iso\.datetime/],
      [
        () =>
          openTool("a", run, {
            input: z.object({ a: z.array(z.string().meta({ "x-mcp-header": "A" })) }),
          }),
        /Move it out/,
      ],
      [
        () => openTool("a", run, { input: { $schema: "urn:other", type: "object" } }),
        /Use 2020-12/,
      ],
      [
        () =>
          openTool("a", run, {
            input: { type: "object", properties: { a: { $ref: "#/$defs/a" } } },
          }),
        /refers to #\/\$defs\/a. Define that/,
      ],
      [() => openResource("no-scheme", run), /with a scheme/],
      [() => openResource("a://{x}{y}", run), /text between two variables/],
      [() => openPrompt("a", run, { complete: { nope: [] } }), /"nope", which is not in its input/],
      [() => serverOf(openTool("a", run), [openTool("a", run)]), /tool "a" is defined twice/],
      [() => serverOf(Promise.resolve()), /Put await before it/],
      [() => serverOf(schedule({ cron: "* * * * *", tool: "gone" })), /Add that tool/],
      [() => setting({ env: "lower", schema: z.string(), description: "d" }), /API_KEY/],
    ]
  ) assert.throws(define, advice);
});

Deno.test("capabilities follow from the features", async () => {
  const offered = async (...features) => {
    await using mcp = await connect(features);
    return Object.keys(mcp.client.getServerCapabilities()).sort();
  };
  assert.deepEqual(await offered(openTool("a", run)), ["logging", "resources", "tools"]);
  const input = z.object({ size: z.enum(["s", "m"]) });
  assert.deepEqual(await offered(openPrompt("a", run, { input })), [
    "completions",
    "logging",
    "prompts",
    "resources",
  ]);
  assert.ok((await offered(openTool("a", run, { task: true }))).includes("extensions"));
});

Deno.test("a feature that is not enabled does not exist", async () => {
  const key = setting({ env: "SOME_KEY", schema: z.string().optional(), description: "d" });
  const features = [
    openTool("never", run, { enabled: false }),
    openTool("either", (_, ctx) => `with ${ctx.use(key)}`, { enabled: key }),
    openTool("either", () => "without", { enabled: (use) => !use(key) }),
  ];
  await using without = await connect(features);
  assert.deepEqual(await toolNames(without), ["either"]);
  assert.equal((await without.call("either")).text, "without");
  await assert.rejects(without.call("never"), /Unknown tool/);
  await using withKey = await connect(features, { settings: { SOME_KEY: "k" } });
  assert.equal((await withKey.call("either")).text, "with k");
});

Deno.test("a source replaces its features, tells clients, and stops with the server", async () => {
  let context, stopped, notices = 0;
  const plugins = source({
    name: "plugins",
    start(ctx) {
      context = ctx;
      ctx.provide([openTool("first", run)]);
      ctx.onStop(() => stopped = true);
    },
  });
  await using mcp = await connect([openTool("fixed", run), plugins], {
    era: "2025",
    caller: { id: "a" },
  });
  mcp.client.setNotificationHandler("notifications/tools/list_changed", () => void notices++);
  context.provide([openTool("first", run), openTool("hidden", run, { access: ["admin"] })]);
  context.provide([openTool("second", run)]);
  await until(() => notices);
  assert.throws(() => context.provide([openTool("fixed", run)]), /defined twice/);
  assert.deepEqual(await toolNames(mcp), ["fixed", "second"]);
  assert.equal(notices, 1, "a change to what the caller cannot see is not announced");
  await mcp.close();
  assert.ok(stopped);
});
