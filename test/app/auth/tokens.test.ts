import assert from "node:assert/strict";
import { join } from "node:path";
import { run } from "../../support/process.ts";
import { until } from "../../support/wait.ts";
import { events, openSession, post, post2026, replyOf } from "../../support/wire.ts";
import { bearer, main, openData, startGuarded, TASKS } from "./guarded.ts";

const notes = { scopes: ["notes"] };
const refused = (server, token, cause) =>
  until(async () => (await server.call(token)).challenge?.includes(cause), cause);

/** Opens a notification stream of each era. Each is `ended` once the server closes it. */
async function listen({ url }, token) {
  const headers = await openSession(url, { headers: bearer(token) });
  const notifications = { toolsListChanged: true };
  const responses = [
    await fetch(url, { headers }),
    await post2026(url, "subscriptions/listen", { notifications }, { headers: bearer(token) }),
  ];
  const streams = responses.map((response) => {
    assert.equal(response.status, 200);
    const stream = { ended: false };
    Array.fromAsync(events(response)).catch(() => {}).then(() => stream.ended = true);
    return stream;
  });
  return { count: () => streams.filter(({ ended }) => !ended).length };
}

Deno.test("the token command", async (t) => {
  await using data = await openData();
  const { dir } = data;
  const token = (...args) => run({ main, dir, args: ["token", ...args] });
  await using server = await startGuarded({ dir });
  let first;

  await t.step(
    "add prints the token alone, and a running server begins to demand one",
    async () => {
      assert.equal((await server.whoIs()).id, "local");
      const streams = await listen(server);
      const { stdout } = await token(
        "add",
        "local",
        "--scope",
        "notes",
        "--scope=b, a",
        "--expires=9d",
      );
      assert.match(stdout, /^mcp_[\w-]{43}\n$/);
      first = stdout.trim();
      await until(async () => (await server.call()).status === 401);
      const { id, scopes } = await server.whoIs(first);
      assert.deepEqual([id, scopes], ["token:local", ["a", "b", "notes"]]);
      await until(() => streams.count() === 0);
    },
  );

  await t.step("rotate and revoke reach the server, and list shows no secret", async () => {
    const second = (await token("rotate", "local")).stdout.trim();
    await refused(server, first, "replaced");
    assert.equal((await server.whoIs(second)).id, "token:local");
    assert.equal((await token("revoke", "local")).stdout, "");
    await refused(server, second, "revoked");
    assert.match((await token("list")).stdout, /^NAME.*\nlocal +revoked +\S+Z +\S+Z +a b notes\n$/);
  });

  await t.step("the token is in no file and no log", async () => {
    await until(() => server.log.some(({ cause }) => cause === "The token has been revoked"));
    const files = [...Deno.readDirSync(dir)].map(({ name }) =>
      Deno.readTextFileSync(join(dir, name))
    );
    assert.ok(files.join().includes("auth/name/local"));
    assert.ok(![...files, server.stderr].join().includes(first.slice(4)));
  });

  await t.step("with the last token revoked, a new server still demands one", async () => {
    await using next = await startGuarded({ dir });
    assert.equal((await next.call()).status, 401);
  });

  await t.step("a mistake gets one line that names it", async () => {
    for (
      const [args, message] of [
        [["add"], /Use: token add NAME/],
        [["add", "a/b"], /A name is.*"a\/b"/],
        [["add", "a", "--scope", ""], /"" is not a scope/],
        [["add", "a", "--scopes", "x"], /--scopes/],
        [["add", "a", "--expires", "30"], /--expires takes a time/],
        [["revoke", "nobody"], /no token named nobody/],
      ]
    ) {
      const { code, stdout, stderr } = await token(...args);
      assert.deepEqual([code, stdout, stderr.trim().split("\n").length], [1, "", 1]);
      assert.match(stderr, message);
    }
  });
});

Deno.test("stored tokens, on two instances", async (t) => {
  await using data = await openData();
  const { dir, tokens } = data;
  const admin = await tokens.add("admin", { scopes: ["*"] });
  await using one = await startGuarded({ dir });
  await using two = await startGuarded({ dir });
  const startJob = async (token) =>
    (await one.call(token, "classified-job", { capabilities: TASKS })).result.taskId;
  const getJob = (token, taskId) =>
    two.send(token, "tasks/get", { taskId }, { capabilities: TASKS });

  await t.step("revoking closes that token's streams and calls, and no other's", async () => {
    const token = await tokens.add("leaver", notes);
    const [theirs, others] = [await listen(two, token), await listen(two, admin)];
    const held = post2026(one.url, "tools/call", { name: "hold" }, { headers: bearer(token) });
    await until(() => one.stderr.includes("holding"));
    await tokens.revoke("leaver");
    assert.doesNotMatch(await (await held).text(), /result/);
    await until(() => theirs.count() === 0);
    for (const server of [one, two]) await refused(server, token, "revoked");
    assert.equal(others.count(), 2);
  });

  await t.step("a request whose body is held back past a revocation is refused", async () => {
    const token = await tokens.add("slow", notes);
    await one.whoIs(token);
    const { readable, writable } = new TransformStream();
    const [writer, bytes] = [writable.getWriter(), (text) => new TextEncoder().encode(text)];
    const response = post(one.url, "", bearer(token), { body: readable });
    await writer.write(bytes('{"jsonrpc":"2.0","id":1,'));
    await one.whoIs(token);
    await tokens.revoke("slow");
    await refused(one, token, "revoked");
    await writer.write(bytes('"method":"tools/call","params":{"name":"classified"}}'));
    await writer.close();
    assert.match((await replyOf(response)).error.message, /revoked/);
  });

  await t.step("a revoked name can be used again, and comes with nothing", async () => {
    const old = await tokens.add("desk", notes);
    const job = await startJob(old);
    await assert.rejects(tokens.add("desk", notes), /token rotate desk/);
    await tokens.revoke("desk");
    await assert.rejects(tokens.rotate("desk", {}), /revoked/);
    const token = await tokens.add("desk", notes);
    assert.equal((await two.whoIs(token)).id, "token:desk#2");
    assert.match((await getJob(token, job)).error.message, /no such task/);
    assert.equal((await two.call(old)).status, 401);
  });

  await t.step("with an overlap both tokens work, until the next rotation", async () => {
    const old = await tokens.add("overlap", notes);
    const token = await tokens.rotate("overlap", {}, 60_000);
    assert.deepEqual(await one.whoIs(old), await one.whoIs(token));
    await tokens.rotate("overlap", {}, 1);
    for (const replaced of [old, token]) await refused(one, replaced, "replaced");
  });

  await t.step("a token that was in use expires, and rotating does not revive it", async () => {
    const token = await tokens.add("brief", { expiresAt: Date.now() + 3000 });
    const streams = await listen(one, token);
    await refused(one, token, "expired");
    await until(() => streams.count() === 0);
    await assert.rejects(tokens.rotate("brief", {}), /--expires/);
  });

  await t.step(
    "sessions and tasks outlive a rotation; a task sees its owner as of now",
    async () => {
      const [kept, cut, gone] = await Promise.all(
        ["kept", "cut", "gone"].map((n) => tokens.add(n, notes)),
      );
      const session = await openSession(one.url, { headers: bearer(kept) });
      const jobs = await Promise.all([kept, cut, gone].map(startJob));
      const rotated = await tokens.rotate("kept", { scopes: ["more", "notes"] });
      await tokens.rotate("cut", { scopes: [] });
      await tokens.revoke("gone");
      const ping = post(two.url, { id: 1, method: "ping" }, { ...session, ...bearer(rotated) });
      assert.deepEqual((await replyOf(ping)).result, {});

      const ended = () => data.endingsOf(jobs);
      await until(async () => (await ended()).slice(1).every(Boolean));
      const [, ofCut, ofGone] = await ended();
      assert.match(ofCut.error.message, /Unknown tool/);
      assert.match(ofGone.error.message, /no longer has access/);
      await one.call(admin, "release");
      const result = await until(async () => (await getJob(rotated, jobs[0])).result.result);
      assert.deepEqual(JSON.parse(result.content[0].text).scopes, ["more", "notes"]);
    },
  );
});
