import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { ERAS, openClient } from "../../support/clients.ts";
import { run, spawn, startHttp, tempDir } from "../../support/process.ts";
import { until } from "../../support/wait.ts";
import { META_2026 } from "../../support/wire.ts";
import { row } from "./rows.ts";

const main = fileURLToPath(new URL("stored-server.ts", import.meta.url));
const says = (name, config) => row(name, { kind: "function", function: "say", config });

function commandIn(dir) {
  const tools = (...args) => run({ main, dir, args: ["tools", ...args] });
  const add = (content) => {
    Deno.writeTextFileSync(
      `${dir}/rows`,
      typeof content === "string" ? content : JSON.stringify(content),
    );
    return tools("add", `${dir}/rows`);
  };
  return { tools, add };
}

Deno.test("a change reaches every running instance, with a notice on either era", async () => {
  using dir = tempDir();
  const { tools, add } = commandIn(dir.path);
  await using stack = new AsyncDisposableStack();
  const clients = [];
  for (const era of ERAS) {
    const { url } = stack.use(await startHttp({ main, dir: dir.path }));
    const mcp = stack.use(await openClient({ era, url }));
    if (era === "2026") await mcp.client.listen({ toolsListChanged: true });
    clients.push(mcp);
  }
  const noticed = async () => {
    for (const { notices } of clients) {
      await until(() =>
        notices.some(({ method }) => method === "notifications/tools/list_changed")
      );
      notices.length = 0;
    }
  };

  assert.equal((await add(says("hi", "one"))).stdout.trim(), "Added hi");
  await noticed();
  for (const mcp of clients) assert.equal((await mcp.call("hi")).text, "one");

  assert.equal((await add(says("hi", "two"))).stdout.trim(), "Replaced hi");
  for (const mcp of clients) await until(async () => (await mcp.call("hi")).text === "two");

  assert.equal((await tools("remove", "hi")).stdout.trim(), "Removed hi");
  await noticed();
  for (const mcp of clients) await assert.rejects(mcp.call("hi"), /Unknown tool/);
});

Deno.test("YAML as Windows saves it goes in, and the JSON list goes in elsewhere", async () => {
  using dir = tempDir();
  const { tools, add } = commandIn(dir.path);
  await add(
    "\uFEFFname: hi\r\ndescription: |\r\n  Says\r\n  hi.\r\naccess: [a, b]\r\nkind: function\r\nfunction: say\r\n",
  );
  assert.equal((await tools("list")).stdout.trim(), "hi\tfunction\ta,b\tSays hi.");
  await using elsewhere = spawn({ main, args: ["tools", "add", "-"], stdin: "piped" });
  await new Blob([(await tools("list", "--json")).stdout]).stream().pipeTo(elsewhere.child.stdin);
  await elsewhere.exited;
  assert.equal(elsewhere.stdout.trim(), "Added hi");
});

Deno.test("a command that fails says why in one line, and writes nothing", async () => {
  using dir = tempDir();
  const { tools, add } = commandIn(dir.path);
  const fails = ({ code, stderr }, pattern) => {
    assert.match(stderr, pattern);
    assert.deepEqual([code, stderr.trim().split("\n").length], [1, 1]);
  };
  fails(
    await add([says("good"), { ...says("bad"), access: undefined }]),
    /Row 2 \("bad"\): access: Needs/,
  );
  fails(await add([says("good"), says("own")]), /"own" is used twice, or by a tool/);
  fails(await add('{ "name": '), /cannot be read as JSON or YAML.* line 1/);
  fails(await tools("remove", "good"), /no stored tool "good"/);
  fails(await tools("add", `${dir.path}/none`), /none cannot be read/);
  fails(await tools(), /Use: tools add/);
});

Deno.test("a row aimed at this server's own /mcp does not loop", async () => {
  using dir = tempDir();
  await using server = await startHttp({ main, dir: dir.path });
  await using mcp = await openClient({ era: "2026", url: server.url });
  await commandIn(dir.path).add(row("again", {
    kind: "jsonrpc",
    url: server.url,
    method: "tools/call",
    headers: {
      accept: "application/json, text/event-stream",
      "mcp-protocol-version": "2026-07-28",
      "mcp-method": "tools/call",
      "mcp-name": "again",
    },
    input: { type: "object", additionalProperties: true },
  }));
  const list = () => mcp.client.listTools(undefined, { cacheMode: "bypass" });
  await until(async () => (await list()).tools.length === 2);
  const { text } = await mcp.call("again", { name: "again", _meta: META_2026 });
  assert.match(text, /Refused as a loop/);
});

Deno.test("numbers in a query or a header keep their spelling, in each document of a file", async () => {
  using dir = tempDir();
  const { tools, add } = commandIn(dir.path);
  const rest = "description: d\naccess: open\nkind: rest\nurl: http://localhost/\ntimeoutMs: 500";
  const query = "{ v: 1.10, zip: 01234, id: 12345678901234567890 }";
  await add(
    `name: a\n${rest}\nquery: ${query}\n---\nname: b\n${rest}\nheaders: { x-v: 2.0 }\n---\n`,
  );
  const [a, b] = JSON.parse((await tools("list", "--json")).stdout);
  assert.deepEqual(a.query, { v: "1.10", zip: "01234", id: "12345678901234567890" });
  assert.deepEqual([b.headers, b.timeoutMs], [{ "x-v": "2.0" }, 500]);
});
