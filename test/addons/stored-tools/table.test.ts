import assert from "node:assert/strict";
import { z } from "zod";
import { setting, tool } from "../../../src/kit/mod.ts";
import { input, openStored, row } from "./rows.ts";

const key = setting({
  env: "API_KEY",
  schema: z.string().optional(),
  description: "Key",
  secret: true,
});
const functions = { say: () => "said" };
const says = (name, more) => row(name, { kind: "function", function: "say", ...more });
const rest = (more) => row("a", { kind: "rest", url: "https://api.example/a", ...more });

Deno.test("a row is checked when it is written", async () => {
  await using mcp = await openStored({ functions, secrets: [key] }, {
    settings: { API_KEY: "s3cr3t-value" },
  });
  const cases = [
    ["text", /expected object/],
    [says("a", { access: undefined }), /access: Needs "open"/],
    [says("a", { access: [] }), /needs access/],
    [says("a", { kind: "shell" }), /kind: /],
    [says("a", { acess: "open" }), /Unrecognized key: "acess"/],
    [says("a b"), /needs a name/],
    [says("a", { function: "constructor" }), /no function "constructor" \(known: say\)/],
    [says("a", { input: { type: "string" } }), /input.type/],
    [says("a", { input: input({ n: { type: "int" } }) }), /input.properties.n.type/],
    [says("a", { input: input({ n: { pattern: "(" } }) }), /Not a regular expression/],
    [says("a", { input: input({ n: { items: { $ref: "#/x" } } }) }), /input.properties.n.items/],
    [says("a", { config: "x".repeat(300_000) }), /more than 262144 characters/],
    [says("a", { config: { k: "s3cr3t-value" } }), /holds the value of API_KEY/],
    [row("a", { kind: "mcp", upstream: "u", tool: "t" }), /no upstream "u"/],
    [row("a", { kind: "code", code: "1" }), /needs a sandbox/],
    [rest({ url: "https://{host}/a" }), /fixed host/],
    [rest({ url: "https://api.example{rest}" }), /fixed host/],
    [rest({ url: "https://me:pw@api.example/" }), /no credentials/],
    [rest({ url: "https://api.example/{id}" }), /input.required must list "id"/],
    [rest({ url: "https://api.example/?api_key=abc" }), /must not hold a credential/],
    [rest({ headers: { Authorization: "Bearer abc" } }), /must not hold a credential/],
    [rest({ headers: { "X-Functions-Key": "abc" } }), /must not hold a credential/],
    [rest({ query: { access_token: "abc" } }), /must not hold a credential/],
    [rest({ headers: { "X-A": "a\r\nX-B: b" } }), /headers.X-A/],
    [rest({ headers: { "X-A": { secret: "HOME" } } }), /no secret "HOME" \(known: API_KEY\)/],
  ];
  for (const [bad, pattern] of cases) await assert.rejects(mcp.add(bad), pattern);
  assert.deepEqual(await mcp.rows.list(), []);
});

Deno.test("a row's access and input hold for its calls", async () => {
  await using mcp = await openStored({ functions }, { caller: { id: "a", scopes: ["r"] } });
  await mcp.add(says("read", { access: ["r"] }), says("write", { access: ["w"] }));
  assert.deepEqual(await mcp.names(), ["read"]);
  await assert.rejects(mcp.call("write"), /Unknown tool/);
  assert.match((await mcp.call("read", { admin: true })).text, /Invalid arguments[^]*admin/);
});

Deno.test("a row that has gone bad is reported, and the others are served", async () => {
  await using first = await openStored({ functions: { ...functions, gone: () => "" } });
  await first.add(says("good"), says("orphan", { function: "gone" }), says("own"));
  await first.rows.set("junk", null);
  await first.rows.set("moved", says("good", { access: ["other"] }));
  const own = tool({ name: "own", description: "own", access: "open", run: () => "own" });
  await using second = await openStored({ functions }, { store: first.store }, [own]);
  assert.deepEqual(await second.names(), ["own", "good"]);
  assert.equal((await second.call("own")).text, "own");
  assert.equal((await second.call("good")).text, "said");
  assert.deepEqual(second.log.map(({ tool }) => tool), ["junk", "moved", "orphan", "own"]);
});

Deno.test("past maxRows, a new row is refused and an old one can still be replaced", async () => {
  await using mcp = await openStored({ functions, maxRows: 1 });
  await mcp.add(says("a"));
  await assert.rejects(mcp.add(says("b")), /maxRows is 1/);
  await mcp.add(says("a", { description: "new" }));
  assert.equal((await mcp.client.listTools()).tools[0].description, "new");
});
