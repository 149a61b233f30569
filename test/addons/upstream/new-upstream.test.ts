import assert from "node:assert/strict";
import { upstream } from "../../../src/addons/upstream/mod.ts";
import { connect } from "../../../src/kit/testing.ts";
import { startMain } from "../../support/own-main.ts";
import { startHttp } from "../../support/process.ts";
import { until } from "../../support/wait.ts";
import { balancer, entry, oldServer, startRelay, toolNames } from "./servers.ts";

async function mount(url, options) {
  const mounted = await upstream({ url, access: "open", prefix: "up", refreshMs: 1e9 });
  const mcp = await connect([mounted], options);
  await until(async () => (await toolNames(mcp)).length > 0);
  return mcp;
}

Deno.test("a 2026 upstream", async (t) => {
  await using first = await startHttp();
  await using mcp = await mount(first.url, { era: "2025" });

  await t.step("serves its tools, resources and prompts", async () => {
    assert.deepEqual(await mcp.client.callTool({ name: "up_echo", arguments: { text: "hi" } }), {
      content: [{ type: "text", text: "hi" }],
    });
    await mcp.call("up_count");
    assert.deepEqual(await mcp.client.readResource({ uri: "up+counts://count" }), {
      contents: [{ uri: "up+counts://count", mimeType: "text/plain", text: "1" }],
    });
    await assert.rejects(mcp.read("up+none://x"), /Resource not found/);
    const { messages } = await mcp.prompt("up_greet", { name: "Ada" });
    assert.equal(messages[0].content.text, "Greet Ada");
  });

  await t.step("lets the link to a cut result be followed", async () => {
    const { content } = await mcp.call("up_echo", { text: "x".repeat(70_000) });
    const { uri } = content.find(({ uri }) => uri?.startsWith("up+"));
    assert.equal((await mcp.read(uri)).length, 70_000);
  });

  await t.step("sends progress", async () => {
    const seen = [];
    const params = { name: "up_chatter", arguments: { times: 2 } };
    await mcp.client.callTool(params, { onprogress: ({ progress }) => seen.push(progress) });
    assert.deepEqual(seen, [1, 2]);
  });

  const wait = { name: "up_wait", arguments: { ms: 60_000 } };
  const waits = () => first.stdout.concat(first.stderr).split("waiting").length - 1;

  await t.step("hears of a cancellation", async () => {
    const cancel = new AbortController();
    const call = assert.rejects(mcp.client.callTool(wait, { signal: cancel.signal }));
    await until(() => waits() === 1);
    cancel.abort();
    await call;
    await until(() => /aborted: AbortError/.test(first.stdout + first.stderr));
  });

  await t.step("fails its calls when it dies, stays listed, and comes back", async () => {
    const call = mcp.call(wait.name, wait.arguments);
    await until(() => waits() === 2);
    await first.stop("SIGKILL");
    assert.match((await call).text, /may or may not have had its effect/);
    await until(() => mcp.log.some(({ message }) => message === "An upstream is down"));
    assert.match((await mcp.call("up_echo", { text: "hi" })).text, /cannot be reached/);
    await using _second = await startRelay({}, { port: first.port });
    await until(async () => (await toolNames(mcp)).join() === "up_own");
    assert.equal((await mcp.call("up_own")).text, "own");
  });
});

Deno.test("a list change and a header argument pass along a chain of both eras", async () => {
  const tools = [entry("a")];
  const calls = (params) => ({ content: [], structuredContent: params.arguments });
  await using old = oldServer({ "tools/list": () => ({ tools }), "tools/call": calls });
  await using relay = await startRelay({ UP_URL: old.url, PREFIX: "old" });
  await using door = Object.assign(balancer(), { target: relay.url });
  await using mcp = await mount(door.url);
  const properties = { region: { type: "string", "x-mcp-header": "Region" } };
  tools.push(entry("b", { inputSchema: { type: "object", properties } }));
  await until(async () => (await old.announce(), (await toolNames(mcp)).includes("up_old_b")));
  const { structuredContent } = await mcp.call("up_old_b", { region: "eu" });
  assert.deepEqual(structuredContent, { region: "eu" });
});

Deno.test("structured content that is no object comes as text, if there is no other", async () => {
  await using server = await startMain(`
    const { tool, rawResult } = await import(SRC + "kit/mod.ts");
    const run = () => rawResult({ content: [], structuredContent: [1, 2] });
    const features = [tool({ name: "list", description: "List.", access: "open", run })];`);
  await using mcp = await mount(server.url, { era: "2025" });
  assert.equal((await mcp.call("up_list")).text, "[1,2]");
});
