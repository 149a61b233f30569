import assert from "node:assert/strict";
import { METHODS } from "../../../src/kit/protocol/methods.ts";
import { until } from "../../support/wait.ts";
import { events, openSession, post, post2026, replyOf } from "../../support/wire.ts";
import { bearer, openData, startGuarded, TASKS } from "./guarded.ts";

const uri = "classified://plans";
const FORMS = { elicitation: {} };

// What a request reaches decides who gets it: a caller with the scope, or only the owner.
const SCOPED = { "too few scopes": false, "another owner": true, right: true };
const OWNED = { "too few scopes": false, "another owner": false, right: true };
const SESSION = { "too few scopes": true, "another owner": false, right: true };
const OPEN = { "too few scopes": true, "another owner": true, right: true };

/** Each row: a method, its params, who gets what it reaches, and the sign that they got it. */
const rows = ({ taskId, requestState, wholeUri }) => [
  ["tools/list", {}, SCOPED, /classified/],
  ["prompts/list", {}, SCOPED, /classified/],
  ["resources/list", {}, SCOPED, /classified/],
  ["resources/templates/list", {}, SCOPED, /classified/],
  ["tools/call", { name: "classified" }, SCOPED, /the plans/],
  ["tools/call", { name: "by-proxy" }, SCOPED, /the plans/],
  ["tools/call", { name: "classified-ask", requestState }, OWNED, /Shred/, ["2026"], FORMS],
  ["tools/call", { name: "check-job", arguments: { id: taskId } }, OWNED, /taskId/, ["2026"]],
  ["prompts/get", { name: "classified" }, SCOPED, /the plans/],
  ["resources/read", { uri }, SCOPED, /the plans/],
  ["resources/read", { uri: "classified://plan/1" }, SCOPED, /the plans/],
  ["resources/read", { uri: wholeUri }, { ...OWNED, "too few scopes": true }, /xxx/],
  [
    "completion/complete",
    { ref: { type: "ref/prompt", name: "classified" }, argument: { name: "which", value: "" } },
    SCOPED,
    /the plans/,
  ],
  ["initialize", { protocolVersion: "2025-11-25" }, OPEN, /guarded/],
  ["ping", {}, SESSION, /result/],
  ["logging/setLevel", { level: "error" }, SESSION, /result/],
  ["resources/subscribe", { uri }, SCOPED, /result/],
  ["resources/unsubscribe", { uri }, SESSION, /result/],
  ["server/discover", {}, OPEN, /supportedVersions/],
  [
    "subscriptions/listen",
    { notifications: { resourceSubscriptions: [uri] } },
    SCOPED,
    /classified/,
  ],
  ["subscriptions/listen", { notifications: { taskIds: [taskId] } }, OWNED, /"taskIds":\["/],
  ["tasks/get", { taskId }, OWNED, /working/],
  ["tasks/update", { taskId }, OWNED, /result/],
  ["tasks/cancel", { taskId }, OWNED, /result/],
];

/** The first message of a reply, which for a listener is all that there will be. */
async function firstOf(response) {
  if (!response.headers.get("content-type")?.includes("event-stream")) return await response.json();
  for await (const { message } of events(response)) return message;
}

Deno.test("every method, for every kind of caller", async (t) => {
  await using data = await openData();
  const { dir, tokens } = data;
  const scopes = ["notes"];
  const owner = await tokens.add("owner", { scopes });
  const other = await tokens.add("other", { scopes });
  const strangers = [
    ["no token", undefined, /^Bearer$/],
    ["wrong", `mcp_${"a".repeat(43)}`, /invalid_token.*not known/],
    ["expired", await tokens.add("old", { scopes, expiresAt: 1 }), /invalid_token.*expired/],
    ["revoked", await tokens.add("gone", { scopes }), /invalid_token.*revoked/],
  ];
  await tokens.revoke("gone");
  const args = ["--max-failed-sign-ins", "1000"];
  await using server = await startGuarded({ dir, args, env: { FIXTURE_SLOW: "1" } });
  const { url, base } = server;

  const resultOf = async (name, capabilities) =>
    (await server.call(owner, name, { capabilities })).result;
  const table = rows({
    taskId: (await resultOf("classified-job", TASKS)).taskId,
    requestState: (await resultOf("classified-ask", FORMS)).requestState,
    wholeUri: (await resultOf("classified-long")).content[1].uri,
  });
  assert.deepEqual(new Set(table.map(([method]) => method)), new Set(METHODS.keys()));
  // A task that wakes while its owner lacks the scope would fail, so let it fall asleep first.
  await until(() => server.log.filter(({ tool }) => tool === "classified-job").length === 2);
  const ownersSession = await openSession(url, { headers: bearer(owner) });
  const othersSession = await openSession(url, { headers: bearer(other) });

  async function* sendAll(token) {
    for (const [method, params, who, sign, only, capabilities = TASKS] of table) {
      for (const era of only ?? [METHODS.get(method).era ?? ["2025", "2026"]].flat()) {
        const { authorization: _, ...session } = token === other && who !== SESSION
          ? othersSession
          : ownersSession;
        const response = era === "2025"
          ? await post(url, { id: 1, method, params }, { ...session, ...bearer(token) })
          : await post2026(url, method, params, { capabilities, headers: bearer(token) });
        const reply = await firstOf(response);
        const isServed = !reply.error && sign.test(JSON.stringify(reply));
        yield {
          response,
          reply,
          who,
          isServed,
          label: `${era} ${method} ${JSON.stringify(params)}`,
        };
      }
    }
  }
  const llmsFor = async (token) =>
    await (await fetch(`${base}/llms.txt`, { headers: bearer(token) })).text();
  const onSession = async (method, token) => {
    const { authorization: _, ...session } = ownersSession;
    const response = await fetch(url, { method, headers: { ...session, ...bearer(token) } });
    await response.body?.cancel();
    return response.status;
  };

  for (const [name, token, challenge] of strangers) {
    await t.step(name, async () => {
      for await (const { response, reply, label } of sendAll(token)) {
        assert.deepEqual([response.status, reply.result], [401, undefined], label);
        assert.match(response.headers.get("www-authenticate"), challenge, label);
      }
      for (const method of ["GET", "DELETE"]) assert.equal(await onSession(method, token), 401);
      assert.doesNotMatch(await llmsFor(token), /classified|whoami/);
    });
  }

  // The one with too few scopes is the owner, who has lost a scope since making the task.
  for (
    const [name, tokenFor] of [
      ["another owner", () => other],
      ["too few scopes", () => tokens.rotate("owner", { scopes: [] })],
      ["right", () => tokens.rotate("owner", { scopes })],
    ]
  ) {
    await t.step(name, async () => {
      const token = await tokenFor();
      for await (const { reply, who, isServed, label } of sendAll(token)) {
        assert.equal(isServed, who[name], `${label}: ${JSON.stringify(reply).slice(0, 300)}`);
        assert.notEqual(reply.result?.cacheScope, "public");
      }
      assert.equal(/classified/.test(await llmsFor(token)), SCOPED[name]);
      assert.equal(await onSession("GET", token), SESSION[name] ? 200 : 404);
      if (token === other) assert.equal(await onSession("DELETE", token), 404);
    });
  }

  await t.step("a missing scope is named to the client and in the log", async () => {
    const { status, challenge } = await server.call(other, "classified-admin");
    assert.equal(status, 403);
    assert.match(challenge, /^Bearer error="insufficient_scope", scope="admin"/);
    await until(() => server.log.some(({ cause }) => cause?.endsWith("missing scope admin")));
    const batch = [{
      jsonrpc: "2.0",
      id: 1,
      method: "tools/call",
      params: { name: "classified-admin" },
    }];
    const [{ error }] = await replyOf(post(url, JSON.stringify(batch), bearer(other)));
    assert.match(error.message, /Unknown tool/);
  });
});
