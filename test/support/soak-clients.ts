// What the soak script's clients do. A wrong reply is an AssertionError; a failure is any other.
import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { textOf } from "./tasks.ts";
import { until } from "./wait.ts";
import { events, openSession, post, post2026, replyOf } from "./wire.ts";

const deadline = () => ({ signal: AbortSignal.timeout(70_000) });

async function resultOf(reply) {
  const { result, error } = await reply;
  if (error || result.isError) throw new Error(textOf({ result, error }));
  return result;
}

async function call({ url }, name, args, more) {
  const options = { capabilities: { elicitation: {} }, ...deadline() };
  const params = { name, arguments: args, ...more };
  return await resultOf(replyOf(post2026(url, "tools/call", params, options)));
}

/** The reply stream of a call that reports progress, on either era. */
async function chatter({ url }, text, times) {
  const params = { name: "chatter", arguments: { text, times }, _meta: { progressToken: 1 } };
  if (Math.random() < 0.5) return events(await post2026(url, "tools/call", params, deadline()));
  const session = await openSession(url);
  return events(await post(url, { id: 1, method: "tools/call", params }, session, deadline()));
}

/** Each `act` is given the two instances, in either order, and a text of its own. */
export function soakClients(servers) {
  const counter = { seen: new Set(), tried: 0 };
  const count = async (server) => {
    counter.tried++;
    const value = Number(textOf({ result: await call(server, "count") }));
    assert.ok(!counter.seen.has(value) && value <= counter.tried, `the count ${value} is wrong`);
    counter.seen.add(value);
    return value;
  };

  const acts = {
    async "calls"(one, _, text) {
      assert.equal(textOf({ result: await call(one, "echo", { text }) }), text);
    },

    "counts": count,

    async "tasks"(one, other, key) {
      const { taskId } = await resultOf({ result: await one.tasks.call("count-later", { key }) });
      // From here on, not even the outage is an excuse.
      const task = await until(
        async () => {
          const task = await other.tasks.get(taskId).catch(() => undefined);
          return task?.status !== "working" && task;
        },
        "a task",
        80_000,
      ).catch(() => assert.fail(`the task ${taskId} was lost`));
      assert.equal(textOf(task), key);
    },

    async "questions, of which some get no answer"(one, other, text) {
      const { inputRequests, requestState } = await call(one, "confirm", { text });
      const [[key, { params }]] = Object.entries(inputRequests);
      assert.equal(params.message, text);
      if (Math.random() < 0.1) return;
      const inputResponses = { [key]: { action: "accept", content: { confirm: true } } };
      const result = await call(other, "confirm", { text }, { requestState, inputResponses });
      assert.equal(textOf({ result }), `true ${text}`);
    },

    async "clients that vanish mid-stream"(one, _, text) {
      for await (const { message } of await chatter(one, text, 20)) {
        assert.equal(message.params.message, text);
        break;
      }
    },

    async "slow readers"(one, _, id) {
      const text = id.repeat(500);
      let last;
      for await (last of await chatter(one, text, 30)) await delay(100);
      assert.equal(textOf({ result: await resultOf(last.message) }), text);
    },

    async "sessions that are never closed"(one, other) {
      const session = await openSession(one.url);
      const subscribe = { id: 1, method: "resources/subscribe", params: { uri: "data://count" } };
      await resultOf(replyOf(post(one.url, subscribe, session, deadline())));
      const headers = { ...session, accept: "text/event-stream" };
      const response = await fetch(other.url, { headers, ...deadline() });
      if (!response.ok) throw new Error(await response.text());
      await count(one);
      for await (const { message } of events(response)) {
        if (message.method === "notifications/resources/updated") return;
      }
      throw new Error("the stream ended with no notice of a change");
    },
  };

  return {
    clients: Object.fromEntries(
      Object.entries(acts).map(([name, act]) => [name, { act, copies: name === "tasks" ? 8 : 3 }]),
    ),
    async checkCount() {
      assert.ok(await count(servers[0]) >= counter.seen.size, "an acknowledged count was lost");
    },
  };
}
