import assert from "node:assert/strict";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { codeBlocks, writeModules } from "../../scripts/code-blocks.ts";
import { connect } from "../../src/kit/testing.ts";
import { ERAS } from "../support/clients.ts";
import { postgresTest } from "../support/postgres.ts";
import { ROOT, tempDir } from "../support/process.ts";

/** The block of a page that has `text`, as its code and its exports. */
async function example(page, text) {
  using dir = tempDir();
  const blocks = codeBlocks(Deno.readTextFileSync(join(ROOT, "docs", page)));
  const block = blocks.find(({ code }) => code.includes(text));
  return { code: block.code, ...await import(pathToFileURL(writeModules([block], dir.path)[0])) };
}

const tracker = await example("features.md", "close-issue");
// This block is itself a file of tests.
await example("testing.md", "Deno.test");

Deno.test("the issue tracker takes at most 55 lines, as deno fmt leaves it", () => {
  const lines = tracker.code.trimEnd().split("\n");
  assert.ok(lines.length <= 55, `${lines.length} lines`);
});

for (const era of ERAS) {
  Deno.test(`${era}: the issue tracker files, asks before it closes, and keeps its data`, async () => {
    await using mcp = await connect(tracker.server, { era, answers: [false, true] });
    await mcp.call("add-issue", { title: "Slow" });
    await mcp.call("add-issue", { title: "Wrong" });
    assert.equal((await mcp.call("close-issue", { id: 1 })).text, "The user said no.");
    assert.equal((await mcp.call("close-issue", { id: 2 })).text, "Closed issue 2.");
    assert.match((await mcp.call("close-issue", { id: 3 })).text, /^No issue 3/);
    assert.match((await mcp.prompt("triage")).messages[0].content.text, /list-issues/);

    await using later = await connect(tracker.server, { era, store: mcp.store });
    const issues = [{ id: 1, title: "Slow", open: true }, { id: 2, title: "Wrong", open: false }];
    assert.deepEqual(JSON.parse((await later.call("list-issues")).text), issues);
    assert.deepEqual(JSON.parse(await later.read("issues://2")), issues[1]);
    await using other = await connect(tracker.server, { store: mcp.store, caller: { id: "bob" } });
    assert.equal((await other.call("list-issues")).text, "[]");
  });
}

postgresTest("the pool recipe finds rows, without their other columns", async (postgres) => {
  await postgres.sql("create table customers (id int, name text, card text)");
  await postgres.sql("insert into customers values (1, 'Ada', '4111'), (2, 'Bob', '4222')");
  const { findCustomers } = await example("features.md", "pg.Pool");
  await using mcp = await connect([findCustomers], {
    settings: { SHOP_DATABASE_URL: postgres.url },
  });
  const { structuredContent } = await mcp.call("find-customers", { name: "A" });
  assert.deepEqual(structuredContent, { rows: [{ id: 1, name: "Ada" }] });
});

Deno.test("the private API recipe reaches its host, with its key", async () => {
  await using api = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
    const isKnown = request.url.endsWith("/stock/a1") &&
      request.headers.get("authorization") === "Bearer key";
    return new Response("7", { status: isKnown ? 200 : 404 });
  });
  const { checkStock } = await example("features.md", "check-stock");
  const settings = { STOCK_URL: `http://127.0.0.1:${api.addr.port}`, STOCK_KEY: "key" };
  await using mcp = await connect([checkStock], { settings });
  assert.equal((await mcp.call("check-stock", { sku: "a1" })).text, "7");
  assert.equal((await mcp.call("check-stock", { sku: "b2" })).text, "No product has the code b2.");
});

Deno.test("the files recipe reads in its folder, and not beside it", async () => {
  using dir = tempDir();
  const folder = join(dir.path, "notes");
  Deno.mkdirSync(folder);
  Deno.writeTextFileSync(join(folder, "a b.txt"), "a note");
  Deno.writeTextFileSync(join(dir.path, "private.txt"), "private");
  Deno.symlinkSync(join(dir.path, "private.txt"), join(folder, "link.txt"));
  const { note } = await example("features.md", "NOTES_DIR");
  await using mcp = await connect([note], { settings: { NOTES_DIR: folder } });
  assert.equal(await mcp.read("notes:///a%20b.txt"), "a note");
  for (const path of ["%2e%2e/private.txt", "link.txt", "none.txt"]) {
    await assert.rejects(mcp.read(`notes:///${path}`), /not found/);
  }
});

Deno.test("the wrapper recipe asks first", async () => {
  const { forget } = await example("features.md", "dangerous");
  await using mcp = await connect([forget], { answers: [false, true] });
  assert.match((await mcp.call("forget", { key: "a" })).text, /said no/);
  assert.equal((await mcp.call("forget", { key: "a" })).text, "Forgot a.");
});
