import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { localUser, ownerKey } from "../../../src/kit/features/access.ts";
import { digest } from "../../../src/kit/ids.ts";
import { openClient } from "../../support/clients.ts";
import { startHttp } from "../../support/process.ts";
import { until } from "../../support/wait.ts";
import { events, openSession, post, post2026, replyOf } from "../../support/wire.ts";

const call = (url, session, name, args = {}, rest = {}) =>
  post(url, { id: 1, method: "tools/call", params: { name, arguments: args, ...rest } }, session);
const get = (url, session, lastEventId) =>
  fetch(url, {
    headers: {
      ...session,
      accept: "text/event-stream",
      ...lastEventId && { "last-event-id": lastEventId },
    },
  });
const next = async (stream) => (await stream.next()).value;
const statusOf = async (
  response,
) => (await (await response).body?.cancel(), (await response).status);
const accept = (url, session, { message }, content) =>
  statusOf(post(url, { id: message.id, result: { action: "accept", content } }, session));

Deno.test("2025 sessions on two instances", async (t) => {
  await using a = await startHttp();
  await using b = await startHttp({ dir: a.dir });

  await t.step(
    "an id that we did not make is unknown, and DELETE ends one everywhere",
    async () => {
      const session = await openSession(a.url);
      const ping = (url, headers = session) =>
        statusOf(post(url, { id: 1, method: "ping" }, headers));
      assert.deepEqual([await ping(a.url), await ping(b.url)], [200, 200]);
      for (const id of ["made-up", session["mcp-session-id"].replace(".00000", ".11111")]) {
        assert.equal(await ping(a.url, { "mcp-session-id": id }), 404);
      }
      const stream = events(await get(b.url, session));
      assert.equal(await statusOf(fetch(a.url, { method: "DELETE", headers: session })), 204);
      assert.equal(await ping(a.url), 404);
      assert.equal(await next(stream), undefined);
      assert.equal(await ping(b.url), 404);
    },
  );

  await t.step("an answer may arrive at the other instance", async () => {
    const session = await openSession(a.url, { capabilities: { elicitation: {} } });
    const stream = events(await call(a.url, session, "confirm"));
    assert.equal(await accept(b.url, session, await next(stream), { confirm: true }), 202);
    assert.equal((await next(stream)).message.result.content[0].text, "acted 1");
  });

  await t.step(
    "a dropped stream resumes elsewhere with no gap, repeat or stranger, past 64 KiB too",
    async () => {
      const session = await openSession(a.url);
      const start = (progressToken) =>
        call(a.url, session, "chatter", { times: 20, size: 70_000, ms: 10 }, {
          _meta: { progressToken },
        });
      const [stream, other] = [events(await start("mine")), replyOf(start("other"))];
      const seen = [await next(stream), await next(stream), await next(stream)];
      await stream.return();
      const stranger = await openSession(a.url);
      assert.equal(await statusOf(get(b.url, stranger, seen.at(-1).id)), 400);
      seen.push(...await Array.fromAsync(events(await get(b.url, session, seen.at(-1).id))));
      await other;
      const progress = seen.map(({ message }) => message.params).filter((params) =>
        params?.progressToken
      );
      assert.deepEqual(
        progress.map((it) => `${it.progressToken} ${it.progress} ${it.message.length}`),
        Array.from({ length: 20 }, (_, i) => `mine ${i + 1} 70000`),
      );
      assert.equal(seen.at(-1).message.result.content[0].text, "done");
    },
  );

  await t.step("a second GET stream replaces the first, and resumes where that was", async () => {
    const session = await openSession(a.url);
    const change = () => replyOf(post2026(a.url, "tools/call", { name: "count" }));
    await replyOf(
      post(
        a.url,
        { id: 1, method: "resources/subscribe", params: { uri: "counts://count" } },
        session,
      ),
    );
    const first = events(await get(a.url, session));
    await change();
    const heard = await next(first);
    const second = events(await get(b.url, session));
    assert.equal(await next(first), undefined);
    await second.return();
    await change();
    const third = events(await get(b.url, session, heard.id));
    const missed = await next(third);
    assert.deepEqual(missed.message.params, { uri: "counts://count" });
    await statusOf(fetch(b.url, { method: "DELETE", headers: session }));
    assert.notEqual(missed.id, heard.id);
    assert.equal(await next(third), undefined);
  });

  await t.step(
    "a change reaches exactly its subscribers, on every era, transport and process",
    async () => {
      await using stack = new AsyncDisposableStack();
      const open = async (options, uri) => {
        const mcp = stack.use(await openClient(options));
        await mcp.subscribe(uri);
        return () => mcp.notices.filter(({ method }) => method.endsWith("/updated")).length;
      };
      const places = ["2025", "2026"].flatMap((
        era,
      ) => [{ era, url: b.url }, { era, launch: { dir: a.dir } }]);
      const others = await Promise.all(
        places.filter(({ url }) => url).map((place) => open(place, "counts://other")),
      );
      const subscribers = await Promise.all(places.map((place) => open(place, "counts://count")));
      await replyOf(post2026(a.url, "tools/call", { name: "count" }));
      await until(() => subscribers.every((heard) => heard()));
      assert.deepEqual([...subscribers, ...others].map((heard) => heard()), [1, 1, 1, 1, 0, 0]);
    },
  );

  await t.step("cancellation reaches the handler, on either instance and either era", async () => {
    const count = (text) => a.stderr.split(text).length - 1;
    const session = await openSession(a.url);
    const pending = call(a.url, session, "wait", { ms: 40_000 });
    await until(() => count("waiting") === 1);
    await statusOf(
      post(b.url, { method: "notifications/cancelled", params: { requestId: 1 } }, session),
    );
    await statusOf(pending);
    await until(() => count("aborted: AbortError") === 1);

    const hangUp = new AbortController();
    post2026(a.url, "tools/call", { name: "wait", arguments: { ms: 40_000 } }, {
      signal: hangUp.signal,
    }).catch(() => {});
    await until(() => count("waiting") === 2);
    hangUp.abort();
    await until(() => count("aborted: AbortError") === 2);
    await replyOf(post2026(a.url, "tools/call", { name: "wait", arguments: { ms: 1 } }));
    assert.equal(count("aborted"), 2, "a call that ends well is not aborted");
  });

  await t.step("DELETE cancels the session's calls on another instance", async () => {
    const count = (text) => a.stderr.split(text).length;
    const [session, waiting, aborted] = [
      await openSession(a.url),
      count("waiting"),
      count("aborted"),
    ];
    const pending = call(a.url, session, "wait", { ms: 40_000 });
    await until(() => count("waiting") > waiting);
    await statusOf(fetch(b.url, { method: "DELETE", headers: session }));
    await until(() => count("aborted") > aborted);
    await statusOf(pending);
  });

  await t.step("cancelling where a stream was resumed reaches the handler elsewhere", async () => {
    const count = () => a.stderr.split("aborted: AbortError").length;
    const [session, before] = [await openSession(a.url), count()];
    const reader = (await call(a.url, session, "wait", { ms: 40_000 })).body
      .pipeThrough(new TextDecoderStream()).getReader();
    let text = "";
    while (!/^id: .+\n/m.test(text)) text += (await reader.read()).value;
    await reader.cancel();
    const resumed = await get(b.url, session, text.match(/^id: (.+)/m)[1]);
    await statusOf(
      post(b.url, { method: "notifications/cancelled", params: { requestId: 1 } }, session),
    );
    await resumed.text();
    await until(() => count() > before);
  });

  await t.step("DELETE ends a session that met an instance twice at once", async () => {
    await Promise.all(Array.from({ length: 10 }, async () => {
      const session = await openSession(a.url);
      const ping = () => statusOf(post(b.url, { id: 1, method: "ping" }, session));
      const [stream] = await Promise.all([get(b.url, session), ping(), ping(), ping()]);
      await statusOf(fetch(a.url, { method: "DELETE", headers: session }));
      await stream.text();
      assert.equal(await ping(), 404);
    }));
  });

  await t.step("a resumed stream still tells the host that its page is finished", async () => {
    const session = await openSession(a.url, { capabilities: { elicitation: { url: {} } } });
    const old = events(await call(a.url, session, "visit"));
    const { id, message: { params: { url, elicitationId } } } = await next(old);
    await old.return();
    const key = (await (await fetch(url)).text()).match(/name="question" value="(.+?)"/)[1];
    const stream = events(await get(b.url, session, id));
    // Long enough, as a rule, for the second instance to take the stream over.
    await delay(600);
    const body = new URLSearchParams({ question: key, action: "accept", "field-0": "k" });
    await statusOf(fetch(url, { method: "POST", headers: { origin: new URL(url).origin }, body }));
    const [notice, reply] = await Array.fromAsync(stream, ({ message }) => message);
    assert.deepEqual([notice.params, reply?.result.content[0].text], [{ elicitationId }, "k"]);
  });

  await t.step("a silent call keeps bytes flowing", async () => {
    const response = await post2026(a.url, "tools/call", {
      name: "wait",
      arguments: { ms: 40_000 },
    });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    assert.match((await reader.read()).value, /^:/);
    await reader.cancel();
  });
});

for (const signal of ["SIGKILL", "SIGTERM"]) {
  Deno.test(`after ${signal}, a session's open question is answered and its stream resumed`, async () => {
    await using before = await startHttp();
    const session = await openSession(before.url, { capabilities: { elicitation: {} } });
    const old = events(await call(before.url, session, "two-questions"));
    const first = await next(old);
    await before.stop(signal);
    assert.equal(await next(old).catch(() => {}), undefined);

    await using after = await startHttp({ dir: before.dir });
    const stream = events(await get(after.url, session, first.id));
    await accept(after.url, session, first, { name: "Ada" });
    const second = await next(stream);
    assert.equal(second.message.params.message, "Greet Ada?");
    await accept(after.url, session, second, { confirm: true });
    const { message } = await next(stream);
    assert.deepEqual([message.id, message.result.structuredContent], [1, {
      name: "Ada",
      before: 1,
      acted: 1,
    }]);
  });
}

Deno.test("a session works after a redeploy that lost the store, and ends only when idle", async () => {
  const args = ["--max-session-idle-ms", "2000"];
  await using before = await startHttp({ args });
  await using after = await startHttp({ args });
  const [used, idle] = [await openSession(before.url), await openSession(before.url)];
  for (const end = Date.now() + 2300; Date.now() < end; await delay(100)) {
    assert.equal(await statusOf(call(after.url, used, "whoami")), 200);
  }
  assert.equal(await statusOf(call(after.url, idle, "whoami")), 404);
});

Deno.test("thousands of dropped sessions store nothing and evict none in use", async () => {
  await using server = await startHttp();
  const mine = await openSession(server.url);
  await replyOf(
    post(server.url, { id: 1, method: "logging/setLevel", params: { level: "debug" } }, mine),
  );
  await Promise.all(Array.from({ length: 8 }, async () => {
    for (let i = 0; i < 520; i++) {
      await replyOf(post(server.url, { id: 1, method: "ping" }, await openSession(server.url)));
    }
  }));
  const [logged] = await Array.fromAsync(
    events(await call(server.url, mine, "chatter", { times: 1 })),
  );
  assert.equal(logged.message.params.level, "debug");
  using kv = await Deno.openKv(`${server.dir}/store.db`);
  const keys = await Array.fromAsync(kv.list({ prefix: ["row"] }), ({ key }) => key[1]);
  assert.equal(keys.filter((key) => key.includes("/session/")).length, 1);
});

Deno.test("an id made over from another's session does not reach that session", async () => {
  await using server = await startHttp();
  const mine = await openSession(server.url);
  const waiting = replyOf(call(server.url, mine, "wait", { ms: 500 }));
  await until(() => server.stderr.includes("waiting"));
  // Anyone can make an id that is valid for themselves, with whatever random part they like.
  const body = mine["mcp-session-id"].slice(0, -23).replace(".00000", ".11111");
  const id = `${body}.${digest(`${ownerKey(localUser)}.${body}`)}`;
  const headers = { "mcp-session-id": id };
  assert.equal(await statusOf(fetch(server.url, { method: "DELETE", headers })), 204);
  assert.equal((await waiting).result.content[0].text, "waited");
});

Deno.test("the SDK's client and a reply stream that has nothing new", async (t) => {
  await using server = await startHttp();
  const gets = [];
  const client = new Client({ name: "test", version: "0" });
  await using _ = { [Symbol.asyncDispose]: () => client.close() };
  await client.connect(
    new StreamableHTTPClientTransport(new URL(server.url), {
      async fetch(url, init) {
        const response = await fetch(url, init);
        if (init.headers.has("last-event-id")) gets.push(response.status);
        return response;
      },
    }),
  );

  await t.step("after a cancellation, it is told not to come back", async () => {
    const giveUp = new AbortController();
    const options = { signal: giveUp.signal, onprogress: () => giveUp.abort() };
    const params = { name: "chatter", arguments: { times: 1, ms: 2000 } };
    await assert.rejects(client.callTool(params, undefined, options));
    await until(() => gets.length > 0);
    assert.deepEqual(gets, [204]);
  });

  await t.step("each connection gives a place to resume from", async () => {
    const session = await openSession(server.url, { capabilities: { elicitation: {} } });
    const old = events(await call(server.url, session, "confirm"));
    const question = await next(old);
    await old.return();
    const reader = (await get(server.url, session, question.id)).body
      .pipeThrough(new TextDecoderStream()).getReader();
    let text = "";
    while (!/^id: .+\n/m.test(text)) text += (await reader.read()).value;
    await reader.cancel();
    await accept(server.url, session, question, { confirm: true });
    const reply = await replyOf(get(server.url, session, text.match(/^id: (.+)/m)[1]));
    assert.equal(reply.result.content[0].text, "acted 1");
  });
});

Deno.test("a 2025 client that hangs up on a job", async (t) => {
  await using server = await startHttp();
  const { url } = server;
  const session = await openSession(url);
  const textOf = async (response) => (await replyOf(response)).result.content[0].text;
  const args = { holdMs: 1000 };
  const isPending = async () => {
    using kv = await Deno.openKv(`${server.dir}/store.db`);
    const keys = await Array.fromAsync(kv.list({ prefix: ["row"] }), ({ key }) => key[1]);
    return keys.some((key) => key.includes("/pending/"));
  };

  await t.step("joins it with a repeat, whether it had a session or not", async () => {
    for (const [i, headers] of [session, {}].entries()) {
      const hangUp = new AbortController();
      const body = { id: 1, method: "tools/call", params: { name: "job", arguments: args } };
      post(url, body, headers, { signal: hangUp.signal }).then((it) => it.text()).catch(() => {});
      await until(() => server.stderr.split("holding").length > i + 1);
      hangUp.abort();
      await until(isPending, "the job to be pending", 5000);
      assert.equal(await textOf(call(url, headers, "job", args)), `job ${i + 1}`);
    }
  });

  await t.step("gets the result by resuming, after which a repeat is a new job", async () => {
    const old = events(await call(url, session, "job", args, { _meta: { progressToken: 1 } }));
    const { id } = await next(old);
    await old.return();
    await until(isPending, "the job to be pending", 5000);
    assert.equal(await textOf(get(url, session, id)), "job 3");
    assert.equal(await textOf(call(url, session, "job", args)), "job 4");
  });
});

Deno.test("a dialog that is closed after its call was cancelled is no answer to the next", async () => {
  await using server = await startHttp();
  const { url } = server;
  const session = await openSession(url, { capabilities: { elicitation: {} } });
  const old = events(await call(url, session, "confirm"));
  const { id } = (await next(old)).message;
  const cancel = { method: "notifications/cancelled", params: { requestId: 1 } };
  await statusOf(post(url, cancel, session));
  assert.equal(await next(old), undefined);
  await statusOf(post(url, { id, result: { action: "cancel" } }, session));

  const again = { id: 2, method: "tools/call", params: { name: "confirm" } };
  const stream = events(await post(url, again, session));
  const question = await next(stream);
  assert.equal(question.message.method, "elicitation/create");
  await accept(url, session, question, { confirm: true });
  assert.equal((await next(stream)).message.result.content[0].text, "acted 1");
});
