import assert from "node:assert/strict";
import * as fc from "fast-check";
import { spawn, startHttp } from "../../support/process.ts";
import { until } from "../../support/wait.ts";
import { META_2026, openSession, post, post2026 } from "../../support/wire.ts";

const SEED = 20270102;
const junk = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.constantFrom("__proto__", "constructor", "\0", "\ud800", "", { toString: 1 }, [{
    toString: 1,
  }]),
);
const or = (...likely) => fc.oneof({ weight: 3, arbitrary: fc.constantFrom(...likely) }, junk);
const METHODS =
  "tools/call tools/list prompts/get prompts/list resources/read resources/list resources/subscribe resources/unsubscribe completion/complete initialize logging/setLevel server/discover tasks/get tasks/update tasks/cancel notifications/cancelled"
    .split(" ");
const fields = {
  name: or("echo", "confirm", "greet", "check-job"),
  uri: or("counts://a", "counts://%", "counts://%00", "whole-result://x"),
  arguments: fc.oneof(
    junk,
    fc.dictionary(fc.constantFrom("text", "what", "name", "id", "__proto__"), junk),
  ),
  ref: or({ type: "ref/prompt", name: "greet" }),
  _meta: fc.oneof(
    or(META_2026),
    fc.dictionary(fc.constantFrom(...Object.keys(META_2026), "progressToken", "traceparent"), junk),
  ),
  ...Object.fromEntries(
    "cursor argument level taskId requestId requestState inputResponses protocolVersion capabilities"
      .split(" ").map((name) => [name, junk]),
  ),
};
const params = fc.subarray(Object.keys(fields), { maxLength: 3 }).chain((extra) =>
  fc.record(Object.fromEntries(["name", "uri", ...extra].map((name) => [name, fields[name]])))
);
const message = fc.oneof(
  {
    weight: 8,
    arbitrary: fc.record({
      jsonrpc: fc.constant("2.0"),
      id: or(1, "a"),
      method: or(...METHODS),
      params,
    }),
  },
  fc.record({ jsonrpc: fc.constant("2.0"), id: junk, result: junk, error: junk }, {
    requiredKeys: ["jsonrpc"],
  }),
  junk,
);
const texts = await fc.sample(
  fc.oneof({ weight: 9, arbitrary: message.map((it) => JSON.stringify(it)) }, fc.string()),
  { seed: SEED, numRuns: 1200 },
);
const assertNoFailures = ({ log }) =>
  assert.deepEqual(log.filter(({ level }) => level === "error").slice(0, 3), []);

Deno.test("no message over HTTP crashes, hangs or fails the server", async () => {
  await using server = await startHttp();
  const session = await openSession(server.url);
  const check = async (pending, sent) => {
    const response = await pending;
    assert.ok(response.status < 500, `${response.status} for ${sent}`);
    await response.body?.cancel();
  };
  for (const text of texts) await check(post(server.url, text, session), text);
  const capabilities = { elicitation: {}, extensions: { "io.modelcontextprotocol/tasks": {} } };
  for (
    const [method, given] of await fc.sample(fc.tuple(fc.constantFrom(...METHODS), params), {
      seed: SEED,
      numRuns: 600,
    })
  ) {
    const name = given[{ resources: "uri", tasks: "taskId" }[method.split("/")[0]] ?? "name"];
    const headers = {
      "mcp-name": `=?base64?${btoa(typeof name === "string" ? name.replace(/[^ -~]/g, "") : "")}?=`,
    };
    await check(
      post2026(server.url, method, given, { capabilities, headers }),
      JSON.stringify([method, given]),
    );
  }
  const ids = fc.stringMatching(/^(feed\.(0|9{1,20})\.(0|Infinity|-1)\.[a.]{0,5}~|[!-~]{0,40})$/);
  for (const id of await fc.sample(ids, { seed: SEED, numRuns: 60 })) {
    await check(fetch(server.url, { headers: { ...session, "last-event-id": id } }), id);
    await check(post(server.url, { id: 1, method: "ping" }, { "mcp-session-id": id }), id);
    await check(fetch(`${server.base}/q/${encodeURIComponent(id)}`), id);
  }
  await server.stop();
  assertNoFailures(server);
});

Deno.test("no line on stdio crashes the server, however it is split", async () => {
  await using server = spawn({ stdin: "piped" });
  const bytes = new TextEncoder().encode(
    [...texts, '{"jsonrpc":"2.0","id":"last","method":"ping"}\n'].join("\n"),
  );
  const writer = server.child.stdin.getWriter();
  const sizes = await fc.sample(fc.integer({ min: 1, max: 3000 }), { seed: SEED, numRuns: 50 });
  for (let at = 0, i = 0; at < bytes.length; i++) {
    await writer.write(bytes.subarray(at, at += sizes[i % 50]));
  }
  await until(() => server.stdout.includes('"id":"last","result":{}'));
  await writer.close();
  writer.releaseLock();
  assert.equal(await server.exited, 0);
  for (const line of server.stdout.trimEnd().split("\n")) {
    assert.equal([JSON.parse(line)].flat()[0].jsonrpc, "2.0");
  }
  assertNoFailures(server);
});
