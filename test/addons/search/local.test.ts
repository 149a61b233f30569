import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { dirname, join } from "node:path";
import { mock } from "node:test";
import { pathToFileURL } from "node:url";
import { aiSearch, localSearch } from "../../../src/addons/search/mod.ts";
import { connect } from "../../../src/kit/testing.ts";
import { tempDir } from "../../support/process.ts";

const GUIDE = `---
tags: [billing, admin]
---
# Guide

## Refunds

Money is refunded within a week.

\`\`\`sh
# Not a heading
refund --all
\`\`\`

## Café hours

Nine to five. 営業時間は九時から。
`;

async function open(files, baseUrl) {
  const dir = tempDir();
  const root = join(dir.path, "docs");
  const write = (path, contents) => {
    Deno.mkdirSync(dirname(join(root, path)), { recursive: true });
    Deno.writeFileSync(join(root, path), Buffer.from(contents));
  };
  for (const file of Object.entries(files)) write(...file);
  const binding = localSearch({ folder: pathToFileURL(root), baseUrl });
  const mcp = await connect(
    aiSearch({ name: "kb", description: "Search.", access: "open", binding }),
  );
  const search = async (query, filters) =>
    JSON.parse((await mcp.call("search-kb", { query, ...filters })).text);
  return {
    ...mcp,
    root,
    write,
    search,
    urls: async (...args) => (await search(...args)).sources.map(({ url }) => url).sort(),
    [Symbol.asyncDispose]: () => mcp.close().finally(dir[Symbol.dispose]),
  };
}

Deno.test("a question finds its section, however the file was saved", async () => {
  const windows = `\ufeff${GUIDE.replaceAll("\n", "\r\n")}`;
  for (const contents of [GUIDE, windows, Buffer.from(windows, "utf16le")]) {
    await using kb = await open({ "my guide.MD": contents });
    const excerpt = "Money is refunded within a week.\n\n```sh\n# Not a heading\nrefund --all\n```";
    assert.deepEqual(await kb.search("How is refunding done?"), {
      answer: excerpt,
      sources: [{ url: "my%20guide.MD#refunds", title: "Guide: Refunds", excerpt }],
    });
    for (const query of ["CAFE", "時間"]) {
      assert.deepEqual(await kb.urls(query), ["my%20guide.MD#café-hours"]);
    }
    assert.deepEqual(await kb.urls("zebra"), []);
  }
});

Deno.test("filters narrow the search by path and by metadata", async () => {
  await using kb = await open({
    "a/guide.md": GUIDE,
    "a/b/x.txt": "Refunds.",
    "ab.md": "Refunds.",
  });
  const urls = (filters) => kb.urls("refund", filters);
  assert.deepEqual(await urls({ pathFilters: ["a"] }), ["a/b/x.txt", "a/guide.md#refunds"]);
  assert.deepEqual(await urls({ pathFilters: ["./a/b/", "ab.md"] }), ["a/b/x.txt", "ab.md"]);
  assert.deepEqual(await urls({ metadataFilters: { tags: "admin" } }), ["a/guide.md#refunds"]);
  assert.deepEqual(await urls({ metadataFilters: { folder: ["a/b/", "c/"] } }), ["a/b/x.txt"]);
  assert.deepEqual(await urls({ metadataFilters: { missing: "x" } }), []);
  const { text } = await kb.call("search-kb", { query: "x", metadataFilters: { n: { $gt: 1 } } });
  assert.match(text, /must be a value/);
});

Deno.test("hidden files and links are left out, and a long line is cut into passages", async () => {
  const long = `${"filler ".repeat(5000)}needle ${"filler ".repeat(5000)}`;
  await using kb = await open({
    "long.txt": long,
    ".drafts/a.md": "needle",
    "../out.md": "needle",
  });
  Deno.symlinkSync(join(kb.root, "../out.md"), join(kb.root, "link.md"));
  const { sources } = await kb.search("needle");
  assert.deepEqual(sources.map(({ url }) => url), ["long.txt"]);
  assert.ok(sources[0].excerpt.includes("needle") && sources[0].excerpt.length <= 1200);
});

Deno.test("many first calls read the folder once, and a failed read is tried again", async () => {
  await using kb = await open({});
  assert.match((await kb.call("search-kb", { query: "refund" })).text, /could not be read/);
  kb.write("guide.md", GUIDE);
  const reads = mock.method(Deno, "readFile");
  const all = await Promise.all(Array.from({ length: 20 }, () => kb.urls("refund")))
    .finally(() => reads.mock.restore());
  assert.deepEqual([all.flat().length, reads.mock.callCount()], [20, 1]);
});

Deno.test("every heading can be found, with or without text of its own", async () => {
  const shop =
    "# Shop\n## Refunds\n### See [timing](t.md) ##\nIn 30 days.\n## Call Ada\n## Call Bob";
  await using kb = await open({ "a.md": shop, "b.txt": Buffer.from("Aus Köln", "latin1") });
  assert.deepEqual((await kb.search("refunds")).sources, [
    { url: "a.md#see-timing", title: "Shop: Refunds: See timing", excerpt: "In 30 days." },
  ]);
  assert.deepEqual(await kb.urls("call"), ["a.md#call-ada", "a.md#call-bob"]);
  assert.equal((await kb.search("köln")).answer, "Aus Köln");
});

Deno.test("the url of a source works as a path filter", async () => {
  await using kb = await open({ "a/my guide.md": GUIDE, "b.md": "Refunds." }, "docs/");
  const url = "docs/a/my%20guide.md#refunds";
  for (const path of [url, "docs/a/my%20guide.md", "docs/a", "a/my guide.md"]) {
    assert.deepEqual(await kb.urls("refund", { pathFilters: [path] }), [url], path);
  }
});
