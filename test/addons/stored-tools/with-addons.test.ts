import assert from "node:assert/strict";
import { addon, testIf } from "../../support/addons.ts";
import { startHttp } from "../../support/process.ts";
import { input, openStored, row } from "./rows.ts";

const [upstreams, sandboxes] = await Promise.all(["upstream", "sandbox"].map(addon));

testIf(upstreams)(
  "mcp: a row calls one tool of an upstream that is not mounted",
  async () => {
    await using server = await startHttp();
    const fixture = await upstreams.upstream({ url: server.url, access: "open" });
    await using mcp = await openStored({ upstreams: { fixture } });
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

testIf(sandboxes)(
  "code: a row's code gets its input, and returns or prints",
  async () => {
    await using mcp = await openStored({ sandbox: sandboxes.sandbox() });
    const code = (name, code, more) =>
      row(name, { kind: "code", code, input: input({ n: { type: "number" } }), ...more });
    await mcp.add(
      code("double", "const n: number = input.n; return { n: n * 2 };", {
        language: "typescript",
        output: input({ n: { type: "number" } }),
      }),
      code("print", "console.log(input.n)"),
      code("list", "return ['a', 'b']"),
      code("fail", "throw new Error('No luck')"),
    );
    assert.deepEqual((await mcp.call("double", { n: 2 })).structuredContent, { n: 4 });
    assert.equal((await mcp.call("print", { n: 2 })).text.trim(), "2");
    assert.equal((await mcp.call("list")).text, '["a","b"]');
    const { isError, text } = await mcp.call("fail");
    assert.ok(isError);
    assert.match(text, /No luck/);
  },
);
