import assert from "node:assert/strict";
import { z } from "zod";
import { image } from "../../../src/kit/mod.ts";
import { connect } from "../../../src/kit/testing.ts";
import { openPrompt, openResource } from "../../support/features.ts";

Deno.test("a resource gives text, bytes, JSON, or its era's not-found error", async () => {
  const bodies = { text: "hi", bytes: new Uint8Array([1, 2]), json: { a: 1 }, empty: "" };
  for (const era of ["2025", "2026"]) {
    await using mcp = await connect([openResource("it://{kind}", ({ kind }) => bodies[kind])], {
      era,
    });
    assert.deepEqual(
      await Promise.all(Object.keys(bodies).map((kind) => mcp.read(`it://${kind}`))),
      ["hi", "AQI=", '{"a":1}', ""],
    );
    await assert.rejects(mcp.read("it://other"), /Resource not found/);
    await assert.rejects(mcp.read("else://where"), /Resource not found/);
  }
});

Deno.test("templates list their instances for the caller, a page at a time", async () => {
  const paged = (scheme) =>
    openResource(`${scheme}://{id}`, () => "", {
      list: (cursor = "0", ctx) => ({
        resources: [{ uri: `${scheme}://${ctx.caller.id}${cursor}`, name: cursor }],
        nextCursor: cursor === "0" ? "1" : undefined,
      }),
    });
  await using mcp = await connect([paged("a"), openResource("fixed://one", () => ""), paged("b")], {
    caller: { id: "me" },
  });
  const { resources } = await mcp.client.listResources();
  assert.deepEqual(resources.map(({ uri }) => uri), [
    "fixed://one",
    "a://me0",
    "a://me1",
    "b://me0",
    "b://me1",
  ]);
  await assert.rejects(mcp.client.listResources({ cursor: "made up" }), /cursor/);
});

Deno.test("completions come from a list, an enum or a function, and stop at 100", async () => {
  await using mcp = await connect([
    openPrompt("p", () => "", {
      input: z.object({ size: z.enum(["small", "medium"]), lang: z.string() }),
      complete: { lang: ["Rust", "Ruby", "Go"] },
    }),
    openResource("repo://{owner}/{name}", () => "", {
      complete: {
        name: (typed, _ctx, { owner }) =>
          Array.from({ length: 150 }, (_, i) => `${owner}-${typed}${i}`),
      },
    }),
  ]);
  const complete = async (ref, name, value, context) =>
    (await mcp.client.complete({ ref, argument: { name, value }, context })).completion;
  assert.deepEqual((await complete({ type: "ref/prompt", name: "p" }, "lang", "ru")).values, [
    "Rust",
    "Ruby",
  ]);
  assert.deepEqual((await complete({ type: "ref/prompt", name: "p" }, "size", "m")).values, [
    "medium",
  ]);
  assert.deepEqual(
    (await complete({ type: "ref/prompt", name: "p" }, "constructor", "")).values,
    [],
  );
  const many = await complete({ type: "ref/resource", uri: "repo://{owner}/{name}" }, "name", "x", {
    arguments: { owner: "o" },
  });
  assert.deepEqual([many.values[0], many.values.length, many.total, many.hasMore], [
    "o-x0",
    100,
    150,
    true,
  ]);
});

Deno.test("a prompt reads typed arguments from text, and gives several messages", async () => {
  const run = ({ n }) => [`${n + 1}`, { role: "assistant", content: image("AQI=", "image/png") }];
  await using mcp = await connect([openPrompt("p", run, { input: z.object({ n: z.number() }) })]);
  assert.deepEqual((await mcp.prompt("p", { n: "2" })).messages, [
    { role: "user", content: { type: "text", text: "3" } },
    { role: "assistant", content: { type: "image", data: "AQI=", mimeType: "image/png" } },
  ]);
  await assert.rejects(mcp.prompt("p"), { code: -32602, message: /n: expected number/ });
});

Deno.test("a list sends only a resource's fields of a row, and ends at an empty cursor", async () => {
  const row = { uri: "it://1", name: "one", description: null, passwordHash: "x" };
  for (const nextCursor of ["", null]) {
    const list = () => ({ resources: [row], nextCursor });
    await using mcp = await connect([openResource("it://{id}", () => "", { list })], {
      era: "2025",
    });
    assert.deepEqual(await mcp.client.request({ method: "resources/list" }, z.any()), {
      resources: [{ uri: "it://1", name: "one" }],
    });
  }
});

Deno.test("a wide template does not take a narrower one's URIs, in either order", async () => {
  const features = [
    openResource("it://{+path}", () => "any"),
    openResource("it://{id}", () => "one"),
    openResource("it://{id}.json", () => "json"),
    openResource("it://private/{id}", () => "private", { access: ["admin"] }),
  ];
  for (const order of [features, features.toReversed()]) {
    await using mcp = await connect(order, { caller: { id: "bob" } });
    const texts = await Promise.all(["it://a/b", "it://a", "it://a.json"].map(mcp.read));
    assert.deepEqual(texts, ["any", "one", "json"]);
    await assert.rejects(mcp.read("it://private/1"), /Resource not found/);
  }
});
