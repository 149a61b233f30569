import assert from "node:assert/strict";
import { z } from "zod";
import { upstream } from "../../../src/addons/upstream/mod.ts";
import { setting, tool } from "../../../src/kit/mod.ts";
import { connect } from "../../../src/kit/testing.ts";
import { ERAS, openClient } from "../../support/clients.ts";
import { until } from "../../support/wait.ts";
import { entry, listen, oldServer, startRelay, text, toolNames } from "./servers.ts";

const own = tool({ name: "own", description: "own", access: "open", run: () => "own" });
const echoing = (tools) => ({
  "tools/list": () => ({ tools }),
  "tools/call": (params) => text(JSON.stringify(params)),
});
const sent = async (mcp, name, args) => JSON.parse((await mcp.call(name, args)).text);
const leftOut = (mcp) => mcp.log.flatMap(({ leftOut }) => leftOut ?? []).join("\n");

async function mount({ url }, options, connectOptions) {
  const features = [own, await upstream({ url, access: "open", prefix: "up", ...options })];
  const mcp = await connect(features, connectOptions);
  await until(async () => (await toolNames(mcp)).length > 1 || mcp.log.length > 0);
  return mcp;
}

Deno.test("every page is mounted, up to a limit that also ends an endless list", async () => {
  const pages = (last) => ({ cursor = "0" }) => ({
    tools: [entry(`t${cursor}`)],
    nextCursor: Number(cursor) < last ? String(Number(cursor) + 1) : undefined,
  });
  const methods = { "tools/list": pages(3) };
  await using old = oldServer(methods);
  await using mcp = await mount(old);
  assert.deepEqual(await toolNames(mcp), ["own", "up_t0", "up_t1", "up_t2", "up_t3"]);
  methods["tools/list"] = pages(Infinity);
  await using capped = await mount(old, { maxItems: 2 });
  assert.deepEqual(await toolNames(capped), ["own", "up_t0", "up_t1"]);
  assert.match(leftOut(capped), /more tools: The limit is 2/);
});

for (const era of ERAS) {
  Deno.test(`a 2025 upstream's list changes reach a ${era} client`, async () => {
    const tools = [entry("a")];
    await using old = oldServer(echoing(tools));
    await using mcp = await mount(old, { refreshMs: 1e9 }, { era });
    let notices = 0;
    mcp.client.setNotificationHandler("notifications/tools/list_changed", () => void notices++);
    if (era === "2026") await mcp.client.listen({ toolsListChanged: true });
    tools[0] = entry("b");
    await until(async () => (await old.announce(), notices > 0));
    assert.deepEqual(await toolNames(mcp), ["own", "up_b"]);
  });

  Deno.test(`progress and cancellation pass between a 2025 upstream and a ${era} client`, async () => {
    const cancelled = Promise.withResolvers();
    await using old = oldServer({
      ...echoing([entry("slow")]),
      async "tools/call"({ _meta: { progressToken } }, { sendNotification, signal }) {
        signal.addEventListener("abort", cancelled.resolve);
        const params = { progressToken, progress: 1, total: 2, message: "half" };
        await sendNotification({ method: "notifications/progress", params });
        await cancelled.promise;
        return text("late");
      },
    });
    await using mcp = await mount(old, {}, { era });
    const [progress, cancel] = [Promise.withResolvers(), new AbortController()];
    const options = { onprogress: progress.resolve, signal: cancel.signal };
    const call = assert.rejects(mcp.client.callTool({ name: "up_slow" }, options));
    assert.deepEqual(await progress.promise, { progress: 1, total: 2, message: "half" });
    cancel.abort();
    await Promise.all([call, cancelled.promise]);
  });
}

Deno.test("an upstream that announces nothing is polled", async () => {
  const tools = [entry("a")];
  await using old = oldServer(echoing(tools));
  await using mcp = await mount(old, { refreshMs: 1 });
  tools.push(entry("b"));
  await until(async () => (await toolNames(mcp)).includes("up_b"));
});

Deno.test("the upstream gets this server's token and the trace, and nothing else of the caller's", async () => {
  await using old = oldServer(echoing([entry("a")]));
  const env = {
    UP_URL: old.url,
    UP_TOKEN: "ours",
    MCP_HTTP_BEARER_TOKEN: "the-callers-own-token-0123456789abcdef",
  };
  await using relay = await startRelay(env);
  await using mcp = await openClient({
    era: "2025",
    url: relay.url,
    token: env.MCP_HTTP_BEARER_TOKEN,
  });
  await until(async () => (await toolNames(mcp)).includes("a"));
  const trace = { traceparent: `00-${"a".repeat(32)}-${"b".repeat(16)}-01`, tracestate: "k=v" };
  const result = await mcp.call("a", {}, { _meta: { ...trace, private: "x" } });
  const { "gateway/via": trail, ...meta } = JSON.parse(result.text)._meta;
  assert.deepEqual(meta, trace);
  assert.equal(trail.length, 1);
  assert.deepEqual(
    new Set(old.headers.map((one) => one.get("authorization"))),
    new Set(["Bearer ours"]),
  );
  assert.doesNotMatch(JSON.stringify(old.headers.map((one) => [...one])), /callers-own/);
  await relay.stop();
  assert.equal(old.sessions.size, 0, "the session is ended at shutdown");
});

Deno.test("access holds for what is mounted, and can be set for each tool", async () => {
  await using old = oldServer(echoing([entry("read"), entry("write"), entry("drop")]));
  const tools = ({ name }) => name === "write" ? ["w"] : name !== "drop";
  await using mcp = await mount(old, { access: ["r"], tools }, {
    caller: { id: "a", scopes: ["r"] },
  });
  assert.deepEqual(await toolNames(mcp), ["own", "up_read"]);
  await assert.rejects(mcp.call("up_write"), /Unknown tool/);
  await assert.rejects(mcp.call("up_drop"), /Unknown tool/);
});

Deno.test("an entry that cannot be served is reported, and odd names are made valid", async () => {
  const long = "x".repeat(70);
  const odd = ["a.b", "a_b", "c/d", `${long}1`, `${long}2`];
  const bad = [entry("own"), entry("broken", { inputSchema: { type: "string" } }), entry("a_b")];
  await using old = oldServer(
    echoing([...odd.map((name) => entry(name, { description: "" })), ...bad]),
  );
  await using mcp = await mount(old, { prefix: undefined });
  const [, ...names] = await toolNames(mcp);
  for (const name of names) assert.match(name, /^[\w-]{1,64}$/);
  assert.deepEqual(await Promise.all(names.map(async (one) => (await sent(mcp, one)).name)), odd);
  assert.equal((await mcp.call("own")).text, "own");
  assert.match(leftOut(mcp), /a_b: .*taken.*\nbroken: .*not a valid.*\nown: .*taken/);
});

Deno.test("a result keeps the fields that its output schema does not declare", async () => {
  const outputSchema = { type: "object", properties: { a: { type: "number" } } };
  const structuredContent = { a: 1, constructor: 2 };
  await using old = oldServer({
    "tools/list": () => ({ tools: [entry("a", { outputSchema })] }),
    "tools/call": () => ({ ...text("x"), structuredContent }),
  });
  await using mcp = await mount(old);
  assert.deepEqual((await mcp.call("up_a")).structuredContent, structuredContent);
});

Deno.test("two upstreams with the same URIs stay apart, whatever their templates", async () => {
  const named = (name) =>
    oldServer({
      ...echoing([entry("a")]),
      "resources/templates/list": () => ({
        resourceTemplates: [{ name: "f", uriTemplate: "repo://r{/path*}" }],
      }),
      "resources/read"({ uri }) {
        if (uri.endsWith("none")) throw Object.assign(new Error("No"), { code: -32002 });
        return { contents: [{ uri, text: `${name} ${uri}` }] };
      },
    });
  await using a = named("a");
  await using b = named("b");
  await using mcp = await connect([
    await upstream({ url: a.url, access: "open", prefix: "a" }),
    await upstream({ url: b.url, access: "open", prefix: "My_b-" }),
  ]);
  await until(async () => (await toolNames(mcp)).join() === "a_a,My_b-a");
  const { resourceTemplates } = await mcp.client.listResourceTemplates();
  assert.deepEqual(resourceTemplates.map((one) => one.uriTemplate), [
    "a+repo://r{/path*}",
    "my-b+repo://r{/path*}",
  ]);
  assert.equal(await mcp.read("a+repo://r/x/y"), "a repo://r/x/y");
  assert.equal(await mcp.read("my-b+unlisted://z"), "b unlisted://z");
  await assert.rejects(mcp.read("a+repo://r/none"), /Resource not found/);
});

Deno.test("a forgotten session is replaced, once for all callers, and no call runs twice", async () => {
  let calls = 0;
  await using old = oldServer({ ...echoing([entry("a")]), "tools/call": () => text(`${++calls}`) });
  await using mcp = await mount(old);
  old.sessions.clear();
  const results = await Promise.all(Array.from({ length: 10 }, () => mcp.call("up_a")));
  assert.deepEqual(results.filter(({ isError }) => isError), []);
  assert.equal(calls, 10);
  assert.equal(old.sessions.size, 1);
});

Deno.test("an upstream that is down at the start costs only its own features, and then appears", async () => {
  let old;
  await using door = listen((request, signal) =>
    old
      ? fetch(old.url, new Request(request, { signal }))
      : new Response("secret page", { status: 503 })
  );
  await using mcp = await mount(door);
  assert.deepEqual(await toolNames(mcp), ["own"]);
  assert.match(mcp.log[0].cause, /503/);
  await using started = old = oldServer(echoing([entry("a")]));
  await until(async () => (await toolNames(mcp)).includes("up_a"));
  assert.equal(started.sessions.size, 1);
  old = undefined;
  const result = await mcp.call("up_a");
  assert.ok(result.isError);
  assert.doesNotMatch(result.text, /secret page|127\.0/);
});

Deno.test("an upstream that never answers does not stop the server from starting", async () => {
  await using silent = listen((_, signal) =>
    new Promise((resolve) => signal.addEventListener("abort", () => resolve(new Response())))
  );
  await using mcp = await connect([own, await upstream({ url: silent.url, access: "open" })]);
  assert.equal((await mcp.call("own")).text, "own");
  assert.deepEqual(mcp.log, [], "it did not wait for the attempt to fail");
});

Deno.test("a reply past the limit is an error, and the next call works", async () => {
  await using old = oldServer({
    ...echoing([entry("a")]),
    "tools/call": (params) => text("x".repeat(params.arguments.size)),
  });
  await using mcp = await mount(old, {}, { limits: { maxFetchBytes: 5000 } });
  assert.match((await mcp.call("up_a", { size: 6000 })).text, /too large/);
  assert.equal((await mcp.call("up_a", { size: 4000 })).text.length, 4000);
});

Deno.test("wrong options stop start-up, and an unset url mounts nothing", async () => {
  const good = { url: "http://127.0.0.1/mcp", access: "open" };
  await assert.rejects(upstream({ ...good, access: undefined }), /needs access/);
  await assert.rejects(upstream({ ...good, url: "localhost:3000" }), /needs a url/);
  await assert.rejects(upstream({ ...good, url: "http://a:b@127.0.0.1/" }), /Credentials go in/);
  await assert.rejects(upstream({ ...good, prefix: "a b" }), /needs a prefix/);
  await assert.rejects(upstream({ ...good, refreshMs: 0 }), /needs a refreshMs/);
  const url = setting({ env: "NO_URL", schema: z.string().optional(), description: "Unset" });
  await using mcp = await connect([own, await upstream({ url, access: "open" })]);
  assert.deepEqual([await toolNames(mcp), mcp.log], [["own"], []]);
});

Deno.test("rules in the upstream's own dialect are listed, and left for it to check", async () => {
  const properties = {
    pattern: { type: "string", pattern: "^(?P<word>\\w+)\\Z" },
    format: { anyOf: [{ type: "string", format: "date-time" }, { type: "null" }] },
    size: { type: "number", minimum: 0, exclusiveMinimum: true },
  };
  const inputSchema = { type: "object", properties };
  await using old = oldServer(echoing([entry("a", { inputSchema })]));
  await using mcp = await mount(old);
  assert.deepEqual((await mcp.client.listTools()).tools[1].inputSchema, inputSchema);
  const args = { pattern: "Köln", format: "2030-01-01T10:00:00", size: 0.5 };
  assert.deepEqual((await sent(mcp, "up_a", { ...args, size: "0.5" })).arguments, args);
  assert.match((await mcp.call("up_a", { pattern: [] })).text, /^pattern: /m);
});

Deno.test("this server's credentials are hidden where the upstream quotes them", async () => {
  const quote = "token-0123 key-01234 blue-team";
  await using old = oldServer({
    ...echoing([entry("says"), entry("throws")]),
    "tools/call": ({ name }) =>
      name === "says"
        ? { ...text(quote), structuredContent: { quote } }
        : Promise.reject(new Error(quote)),
  });
  const headers = { "x-api-key": "key-01234", "x-team": "blue-team" };
  await using mcp = await mount(old, { token: "token-0123", headers });
  const { text: said, structuredContent } = await mcp.call("up_says");
  for (const seen of [said, structuredContent.quote, (await mcp.call("up_throws")).text]) {
    assert.equal(seen, "*** *** blue-team");
  }
});
