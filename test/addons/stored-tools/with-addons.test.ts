import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { startHttp } from "../../support/process.ts";
import { input, openStored, row } from "./rows.ts";

/** A test that needs another add-on, which the project's owner may have deleted. */
function testWithAddon(addon, name, fn) {
  const url = new URL(`../../../src/addons/${addon}/mod.ts`, import.meta.url);
  if (existsSync(url)) Deno.test(name, async () => await fn(await import(url.href)));
}

testWithAddon(
  "upstream",
  "mcp: a row calls one tool of an upstream that is not mounted",
  async ({ upstream }) => {
    await using server = await startHttp();
    const upstreams = { fixture: await upstream({ url: server.url, access: "open" }) };
    await using mcp = await openStored({ upstreams });
    const calls = (name, tool) =>
      row(name, {
        kind: "mcp",
        upstream: "fixture",
        tool,
        input: input({ text: { type: "string" } }),
      });
    await mcp.add(calls("say", "echo"), calls("wrong", "none"));
    assert.deepEqual(await mcp.names(), ["say", "wrong"]);
    assert.equal((await mcp.call("say", { text: "hi" })).text, "hi");
    assert.match((await mcp.call("wrong")).text, /Unknown tool: "none"/);
    await server.stop();
    assert.ok((await mcp.call("say", { text: "hi" })).isError);
  },
);

testWithAddon(
  "sandbox",
  "code: a row's code gets its input, and returns or prints",
  async ({ sandbox }) => {
    await using mcp = await openStored({ sandbox: sandbox() });
    const code = (name, code, more) =>
      row(name, { kind: "code", code, input: input({ n: { type: "number" } }), ...more });
    await mcp.add(
      code("double", "const n: number = input.n; return { n: n * 2 };", {
        language: "typescript",
        output: input({ n: { type: "number" } }),
      }),
      code("print", "console.log(input.n)"),
      code("fail", "throw new Error('No luck')"),
    );
    assert.deepEqual((await mcp.call("double", { n: 2 })).structuredContent, { n: 4 });
    assert.equal((await mcp.call("print", { n: 2 })).text.trim(), "2");
    const { isError, text } = await mcp.call("fail");
    assert.ok(isError);
    assert.match(text, /No luck/);
  },
);
