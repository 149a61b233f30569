import assert from "node:assert/strict";
import { upstream } from "../../../src/addons/upstream/mod.ts";
import { tool } from "../../../src/kit/mod.ts";
import { connect } from "../../../src/kit/testing.ts";
import { openClient } from "../../support/clients.ts";
import { tempDir } from "../../support/process.ts";
import { until } from "../../support/wait.ts";
import { balancer, entry, oldServer, startRelay, toolNames } from "./servers.ts";

const refused = (server) => server.log.find(({ message }) => message === "An upstream is refused");
const droppedAsLoop = ({ log }) =>
  log.flatMap(({ leftOut }) => leftOut ?? []).filter((line) => line.includes("as a loop"));

Deno.test("a server that mounts itself, or another instance of itself, is refused", async () => {
  using dir = tempDir();
  await using door = balancer();
  const env = { UP_URL: door.url, PREFIX: "self" };
  await using first = await startRelay(env, { dir: dir.path });
  door.target = first.url;
  await using second = await startRelay(env, { dir: dir.path });
  for (const server of [first, second]) {
    assert.match((await until(() => refused(server))).cause, /the upstream is this server/);
    await using mcp = await openClient({ era: "2026", url: server.url });
    assert.deepEqual(await toolNames(mcp), ["own"]);
  }
});

Deno.test("in a ring of three servers, each serves the other two once, and itself never", async () => {
  await using door = balancer();
  await using c = await startRelay({ UP_URL: door.url, PREFIX: "a" });
  await using b = await startRelay({ UP_URL: c.url, PREFIX: "c" });
  await using a = await startRelay({ UP_URL: b.url, PREFIX: "b" });
  door.target = a.url;
  await until(() => [a, b, c].every((server) => droppedAsLoop(server).length > 0));
  await using mcp = await openClient({ era: "2026", url: a.url });
  assert.deepEqual(await toolNames(mcp), ["own", "b_own", "b_c_own"]);
  assert.equal((await mcp.call("b_c_own")).text, "own");

  // A call that has been through c is not sent there again, two servers further on.
  const { tools } = await mcp.client.listTools();
  const [cId] = tools.at(-1)._meta["gateway/via"];
  const result = await mcp.call("b_c_own", {}, { _meta: { "gateway/via": [cId] } });
  assert.match(result.text, /Refused as a loop/);
});

Deno.test("a call that another maker's proxy sends back is refused, after one round", async () => {
  let rounds = 0;
  await using proxy = oldServer({
    "tools/list": () => ({ tools: [entry("again")] }),
    "tools/call": (params) => (rounds++, mcp.client.callTool(params)),
  });
  await using mcp = await connect([await upstream({ url: proxy.url, access: "open" })], {
    era: "2025",
  });
  await until(async () => (await toolNames(mcp)).length > 0);
  const result = await mcp.call("again");
  assert.deepEqual([result.isError, rounds], [true, 1]);
  assert.match(result.text, /Refused as a loop/);
  const long = { "gateway/via": Array.from({ length: 1000 }, (_, i) => `s${i}`) };
  const { content } = await mcp.client.callTool({ name: "again", _meta: long });
  assert.match(content[0].text, /passed through 8 servers/);
});

Deno.test("a loop that runs through a task is refused too", async () => {
  let rounds = 0;
  await using proxy = oldServer({
    "tools/list": () => ({ tools: [entry("again")] }),
    "tools/call": ({ _meta }) => {
      assert.ok(++rounds < 3);
      return mcp.client.callTool({ name: "job", _meta });
    },
  });
  const run = (_, ctx) => ctx.call("again");
  const job = tool({ name: "job", description: "job", access: "open", task: true, run });
  await using mcp = await connect([job, await upstream({ url: proxy.url, access: "open" })], {
    era: "2025",
  });
  await until(async () => (await toolNames(mcp)).includes("again"));
  assert.match((await mcp.call("job")).text, /Refused as a loop/);
  assert.equal(rounds, 1);
});

Deno.test("a list stops growing even through a proxy that drops _meta", async () => {
  let names = () => [];
  await using proxy = oldServer({
    "tools/list": async () => ({ tools: ["seed", ...await names()].map((name) => entry(name)) }),
  });
  const options = { url: proxy.url, access: "open", prefix: "p".repeat(30), refreshMs: 1 };
  await using mcp = await connect([await upstream(options)]);
  names = () => toolNames(mcp);
  await until(() => mcp.log.some(({ leftOut }) => /shortened before/.test(leftOut)));
  assert.equal((await toolNames(mcp)).length, 2);
});
