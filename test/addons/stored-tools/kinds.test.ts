import assert from "node:assert/strict";
import * as fc from "fast-check";
import { z } from "zod";
import { setting } from "../../../src/kit/mod.ts";
import { input, openStored, row } from "./rows.ts";

const key = setting({
  env: "API_KEY",
  schema: z.string().optional(),
  description: "Key",
  secret: true,
});
const SECRET = "s3cr3t +/value";
const [string, number] = [{ type: "string" }, { type: "number" }];

/** An API on loopback that keeps its requests, and a server whose rows may reach it. */
async function withApi(reply = () => new Response("ok"), settings = { API_KEY: SECRET }) {
  const requests = [];
  const api = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const { method, headers } = request;
    requests.push({ method, headers, url: new URL(request.url), body: await request.text() });
    return reply(requests.at(-1));
  });
  const base = `http://127.0.0.1:${api.addr.port}`;
  const mcp = await openStored({ secrets: [key], allowHosts: [base] }, { settings });
  const close = () => mcp.close().then(() => api.shutdown());
  return { ...mcp, base, requests, [Symbol.asyncDispose]: close };
}

Deno.test("rest: arguments fill the URL, and the rest go in the query or the body", async () => {
  await using mcp = await withApi();
  const fields = { id: number, city: string, tags: { type: "array" }, units: string };
  const shared = {
    kind: "rest",
    url: `${mcp.base}/items/{id}?q={city}`,
    query: { units: "metric", key: { secret: "API_KEY" } },
    headers: { Authorization: { secret: "API_KEY", prefix: "Bearer " } },
    input: input(fields, ["id", "city"]),
  };
  await mcp.add(row("get", shared), row("put", { ...shared, method: "put" }));
  const args = { id: 7, city: "a&b=c", tags: ["x", "y"] };
  await mcp.call("get", args);
  await mcp.call("put", args);
  const [get, put] = mcp.requests;
  assert.equal(get.url.pathname, "/items/7");
  assert.deepEqual([...get.url.searchParams], [["q", "a&b=c"], ["tags", "x"], ["tags", "y"], [
    "units",
    "metric",
  ], ["key", SECRET]]);
  assert.equal(get.headers.get("authorization"), `Bearer ${SECRET}`);
  assert.deepEqual([put.method, put.headers.get("content-type"), put.body], [
    "PUT",
    "application/json",
    '{"tags":["x","y"]}',
  ]);
  assert.match((await mcp.call("get", { ...args, units: "other" })).text, /"units" is fixed/);
  assert.doesNotMatch(JSON.stringify(await mcp.rows.list()), /s3cr3t/);
});

Deno.test("rest: an argument stays in its segment of the path, or is refused", async () => {
  await using mcp = await withApi();
  await mcp.add(
    row("a", { kind: "rest", url: `${mcp.base}/a/{id}/z`, input: input({ id: string }, ["id"]) }),
  );
  const unit = fc.constantFrom(
    ".",
    "..",
    "/",
    "\\",
    "%2e",
    "?",
    "#",
    "@",
    "a",
    "é",
    " ",
    "\n",
    "{id}",
  );
  const staysPut = async (id) => {
    mcp.requests.length = 0;
    const { isError } = await mcp.call("a", { id });
    const paths = mcp.requests.map(({ url }) => url.pathname.split("/").map(decodeURIComponent));
    assert.deepEqual(paths, isError ? [] : [["", "a", id, "z"]]);
    if (/^[a@é?#]+$/.test(id)) assert.ok(!isError);
  };
  await fc.assert(fc.asyncProperty(fc.string({ unit, maxLength: 3 }), staysPut), { seed: 1 });
});

Deno.test("rest: each kind of reply, and never the secret in it", async () => {
  await using mcp = await withApi(({ url, headers }) =>
    ({
      "/json": () => Response.json({ a: 1, b: 2 }),
      "/empty": () => new Response(null, { status: 204 }),
      "/png": () =>
        new Response(new Uint8Array([0x89, 0xff]), { headers: { "content-type": "image/png" } }),
      "/bad": () => new Response(`Bad ${headers.get("x-k")} in ${url.search}`, { status: 401 }),
      "/echo": () => new Response(url.search),
    })[url.pathname]()
  );
  const shared = {
    kind: "rest",
    url: `${mcp.base}/{what}`,
    input: input({ what: string }, ["what"]),
    headers: { "X-K": { secret: "API_KEY" } },
    query: { k: { secret: "API_KEY" } },
  };
  await mcp.add(row("a", shared), row("typed", { ...shared, output: input({ a: number }) }));
  const get = (what) => mcp.call("a", { what });
  assert.equal((await get("json")).text, '{"a":1,"b":2}');
  assert.deepEqual((await mcp.call("typed", { what: "json" })).structuredContent, { a: 1 });
  assert.equal((await get("empty")).text, "204 No Content, with no body.");
  assert.deepEqual((await get("png")).content, [{
    type: "image",
    data: "if8=",
    mimeType: "image/png",
  }]);
  assert.equal((await get("echo")).text, "?k=***");
  const { isError, text } = await get("bad");
  assert.ok(isError);
  assert.match(text, /^The API answered 401 .*\nBad \*\*\* in \?k=\*\*\*$/);
});

Deno.test("rest: nothing is sent to a host that is not allowed, or with a secret unset", async () => {
  await using mcp = await withApi(undefined, {});
  await mcp.add(row("a", { kind: "rest", url: mcp.base, query: { key: { secret: "API_KEY" } } }));
  assert.match((await mcp.call("a")).text, /until the server's API_KEY is set/);
  await using strict = await openStored();
  await strict.add(row("a", { kind: "rest", url: mcp.base }));
  assert.match((await strict.call("a")).text, /not a public address/);
  assert.deepEqual(mcp.requests, []);
});

Deno.test("jsonrpc: parameters go by name or by position, and an error is a tool error", async () => {
  await using mcp = await withApi(({ body }) => {
    const { method, params } = JSON.parse(body);
    if (method === "big") {
      return new Response('{"jsonrpc":"2.0","id":1,"result":[9007199254740993]}');
    }
    if (method === "html") return new Response("<html>");
    const answer = method === "echo"
      ? { result: params }
      : { error: { code: -32601, message: "No" } };
    return Response.json({ jsonrpc: "2.0", id: 1, ...answer });
  });
  const rpc = (name, method, more) =>
    row(name, {
      kind: "jsonrpc",
      url: mcp.base,
      method,
      input: input({ a: number, b: number, c: number }),
      ...more,
    });
  await mcp.add(
    rpc("named", "echo"),
    rpc("placed", "echo", { params: ["a", "b", "c"] }),
    ...["big", "html", "none"].map((name) => rpc(name, name)),
  );
  assert.equal((await mcp.call("named", { b: 2 })).text, '{"b":2}');
  assert.equal((await mcp.call("placed", { b: 2 })).text, "[null,2]");
  assert.equal((await mcp.call("big")).text, "[9007199254740993]");
  assert.match((await mcp.call("html")).text, /not JSON-RPC/);
  const { isError, text } = await mcp.call("none");
  assert.deepEqual([isError, text], [true, 'The call failed: {"code":-32601,"message":"No"}']);
});

Deno.test("rest: no text is garbled, no id is rounded, and no path climbs", async () => {
  await using mcp = await withApi(({ url }) =>
    url.pathname === "/latin"
      ? new Response(new Uint8Array([233]), {
        headers: { "content-type": "text/plain; charset=latin1" },
      })
      : new Response('{"id":9007199254740993}')
  );
  const shared = { kind: "rest", url: `${mcp.base}/{id}`, input: input({ id: {} }, ["id"]) };
  await mcp.add(row("a", shared), row("typed", { ...shared, output: input({ id: {} }) }));
  assert.match((await mcp.call("a", { id: 2 ** 53 })).text, /too large to be exact/);
  assert.match((await mcp.call("a", { id: "..;" })).text, /goes in the path/);
  assert.deepEqual(mcp.requests, []);
  assert.equal((await mcp.call("a", { id: "latin" })).text, "é");
  assert.match((await mcp.call("typed", { id: "latin" })).text, /with no JSON/);
  const { structuredContent } = await mcp.call("typed", { id: 1 });
  assert.deepEqual(structuredContent, { id: "9007199254740993" });
});

Deno.test("a row that leads back to its own server is refused on its second round", async () => {
  let name, args;
  await using mcp = await withApi(async ({ body }) => {
    if (mcp.requests.length > 3) return new Response("Looping", { status: 508 });
    const { _meta } = JSON.parse(body).params;
    return Response.json({ result: await mcp.client.callTool({ name, arguments: args, _meta }) });
  });
  const shared = { url: mcp.base, input: { type: "object", additionalProperties: true } };
  await mcp.add(
    row("rpc", { ...shared, kind: "jsonrpc", method: "tools/call" }),
    row("rest", { ...shared, kind: "rest", method: "POST" }),
  );
  // A caller's own trail cannot stand in for the server's.
  const params = { _meta: { "gateway/via": [] } };
  for ([name, args] of [["rpc", params], ["rest", { method: "tools/call", params }]]) {
    mcp.requests.length = 0;
    assert.match((await mcp.call(name, args)).text, /Refused as a loop/);
    assert.equal(mcp.requests.length, 1);
  }
});

Deno.test("function: it gets the arguments, the context and its own copy of the config", async () => {
  async function add({ n }, ctx, config) {
    return await ctx.confirm("Add?") ? `${config.start += n} for ${ctx.caller.id}` : "no";
  }
  await using mcp = await openStored({ functions: { add } }, { answers: [true, true] });
  await mcp.add(
    row("a", {
      kind: "function",
      function: "add",
      config: { start: 10 },
      input: input({ n: number }),
    }),
  );
  assert.equal((await mcp.call("a", { n: 1 })).text, "11 for local");
  assert.equal((await mcp.call("a", { n: "2" })).text, "12 for local");
});

Deno.test("an argument that is left out takes its default", async () => {
  await using mcp = await withApi();
  const fields = { limit: { ...number, default: 10 }, sort: { ...string, default: "new" } };
  await mcp.add(row("list", { kind: "rest", url: mcp.base, input: input(fields) }));
  await mcp.call("list", { sort: "old" });
  assert.equal(mcp.requests[0].url.search, "?limit=10&sort=old");
});

Deno.test("a row that no call could get right is refused when it is written", async () => {
  await using mcp = await withApi();
  const add = (more) => mcp.add(row("x", { kind: "rest", url: mcp.base, ...more }));
  const headers = { "Content-Type": "application/x-www-form-urlencoded" };
  await assert.rejects(add({ method: "POST", headers }), /headers: A row's body is JSON/);
  await assert.rejects(add({ timeoutMs: 2 ** 31 }), /timeoutMs: Too big/);
});
