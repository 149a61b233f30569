import assert from "node:assert/strict";
import { z } from "zod";
import { aiSearch, cloudflareSearch } from "../../../src/addons/search/mod.ts";
import { setting } from "../../../src/kit/mod.ts";
import { connect } from "../../../src/kit/testing.ts";

const open = (binding, client, access = "open") =>
  connect(aiSearch({ name: "kb", description: "Search.", access, binding }), client);

Deno.test("the resource and the tool give a binding the same request", async () => {
  await using mcp = await open({ run: (request) => ({ echo: request }) });
  const echo = { query: "a & b/é?", metadataFilters: { year: 2026 }, pathFilters: ["a/", "b"] };
  assert.deepEqual(JSON.parse((await mcp.call("search-kb", echo)).text), { echo });
  for (const pathFilters of ['["a/","b"]', "a/,b"]) {
    const params = new URLSearchParams({ ...echo, metadataFilters: '{"year":2026}', pathFilters });
    assert.deepEqual(JSON.parse(await mcp.read(`aisearch://kb?${params}`)), { echo });
  }
});

Deno.test("an answer comes with its sources, and nothing else", async () => {
  const source = { url: "u", title: "t", excerpt: "e" };
  const reply = { answer: "Yes.", cost: 1, sources: [{ ...source, owner: "ann" }] };
  await using mcp = await open({ run: () => reply });
  const result = JSON.parse(await mcp.read("aisearch://kb?query=x"));
  assert.deepEqual(result, { answer: "Yes.", sources: [source] });
});

Deno.test("an empty query, a bad filter and a failing binding are errors", async () => {
  await using mcp = await open({ run: () => Promise.reject(new Error("db password is hunter2")) });
  for (const uri of ["aisearch://kb", "aisearch://kb?query=+"]) {
    await assert.rejects(mcp.read(uri), /query: needs some words/);
  }
  assert.match((await mcp.call("search-kb", { query: " " })).text, /query: needs some words/);
  await assert.rejects(mcp.read("aisearch://kb?query=x&metadataFilters=a"), /must be JSON/);
  await assert.rejects(mcp.read("aisearch://kb?query=x"), /failed. The server's log has the cause/);
  const { isError, text } = await mcp.call("search-kb", { query: "x" });
  assert.deepEqual([isError, text.includes("hunter2")], [true, false]);
  assert.match(JSON.stringify(mcp.log), /db password/);
});

Deno.test("access covers both the resource and the tool", async () => {
  await using mcp = await open({ run: () => "secret" }, { caller: { id: "ann" } }, ["kb"]);
  await assert.rejects(mcp.read("aisearch://kb?query=x"), /not found/);
  await assert.rejects(mcp.call("search-kb", { query: "x" }), /Unknown tool/);
});

Deno.test("Cloudflare's completion becomes an answer with sources", async () => {
  const token = setting({ env: "TEST_TOKEN", schema: z.string(), description: "T", secret: true });
  const requests = [];
  const replies = [
    Response.json({
      choices: [{ message: { role: "assistant", content: "Yes." } }],
      chunks: [{ id: "1", type: "text", score: 1, text: "It is.", item: { key: "faq/a.md" } }],
    }),
    Response.json({ errors: [{ message: "s3cret has expired" }] }, { status: 401 }),
  ];
  await using mcp = await open(cloudflareSearch({ accountId: "acc", instance: "kb", token }), {
    settings: { TEST_TOKEN: "s3cret" },
    fetch: (url, init) => Promise.resolve(replies[requests.push(new Request(url, init)) - 1]),
  });
  const search = async (more) => (await mcp.call("search-kb", { query: "Is it?", ...more })).text;
  assert.deepEqual(JSON.parse(await search({ metadataFilters: { v: 2 }, pathFilters: ["faq"] })), {
    answer: "Yes.",
    sources: [{ url: "faq/a.md", title: "faq/a.md", excerpt: "It is." }],
  });
  assert.match(requests[0].url, /\/accounts\/acc\/ai-search\/instances\/kb\/chat\/completions$/);
  assert.equal(requests[0].headers.get("authorization"), "Bearer s3cret");
  assert.deepEqual(await requests[0].json(), {
    messages: [{ role: "user", content: "Is it?" }],
    ai_search_options: { retrieval: { filters: { v: 2, folder: { $gte: "faq/", $lt: "faq0" } } } },
  });
  assert.match(await search(), /Cloudflare answered 401.*\*\*\* has expired/);
  assert.match(await search({ pathFilters: ["a", "b"] }), /one folder at a time/);
});
