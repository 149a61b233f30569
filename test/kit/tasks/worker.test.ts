import assert from "node:assert/strict";
import { once } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { z } from "zod";
import { ToolError } from "../../../src/kit/mod.ts";
import { until } from "../../support/wait.ts";
import { instance, later, memoryDatabase, task } from "./instance.ts";

const HOUR = 3_600_000;
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, i) => make(i)));
const quick = task("quick", () => "done");
const nap = task("nap", (_, ctx) => ctx.sleep(HOUR).then(() => "awake"));

/** A task that runs until it is told to stop, and the signals of those that have begun. */
function endless() {
  const signals = [];
  const run = (_, { signal }) => (signals.push(signal), once(signal, "abort"));
  return [task("endless", run), signals];
}

Deno.test("a sleeping task holds no worker, and wakes on another instance", async () => {
  await using database = await memoryDatabase();
  let ids;
  {
    await using first = await instance([nap, quick], { database, limits: { maxRunningTasks: 1 } });
    ids = await times(5, () => first.start("nap"));
    assert.equal(await first.text(await first.start("quick")), "done");
  }
  await using second = await instance([nap], { database });
  await second.runtime.worker.idle();
  assert.equal((await second.get(ids[0])).status, "working");
  using _ = later(HOUR);
  for (const id of ids) assert.equal(await second.text(id), "awake");
});

Deno.test("concurrency is bounded, and one caller cannot starve another", async () => {
  const [hog, running] = endless();
  await using server = await instance([hog, quick], { limits: { maxRunningTasks: 4 } });
  const [bob, cat] = ["bob", "cat"].map((id) => server.as(id));
  const first = await times(2, () => server.start("endless"));
  await times(20, () => server.start("endless"));
  assert.equal(await bob.text(await bob.start("quick")), "done");
  assert.equal(running.length, 2);

  await times(20, () => bob.start("endless"));
  const waiting = await cat.start("quick");
  await until(() => running.length === 4);
  await server.runtime.worker.scan();
  assert.deepEqual([running.length, (await cat.get(waiting)).status], [4, "working"]);
  // Each free slot goes to the next caller in turn, not to the oldest task.
  for (const taskId of first) await server.request("tasks/cancel", { taskId });
  assert.equal(await cat.text(waiting), "done");
});

Deno.test("a lease is renewed, so a long step runs on one instance only", async () => {
  const [hog, running] = endless();
  await using database = await memoryDatabase();
  const options = { database, limits: { maxLeaseMs: 1000 } };
  await using a = await instance([hog], options);
  await using b = await instance([hog], options);
  const taskId = await a.start("endless");
  const end = Date.now() + 1500;
  await until(() => b.runtime.worker.scan().then(() => Date.now() > end));
  assert.deepEqual(running.map(({ aborted }) => aborted), [false]);

  await b.request("tasks/cancel", { taskId });
  await until(() => running[0].aborted);
  assert.equal((await a.get(taskId)).status, "cancelled");
});

Deno.test("a step is retried with backoff under one key, but not after a ToolError", async () => {
  const tries = [];
  const flaky = task("flaky", ({ failures, final }, ctx) =>
    ctx.step("try", ({ key, attempt }) => {
      tries.push({ key, attempt, at: Date.now() });
      if (attempt > failures) return "at last";
      throw final ? new ToolError("No such order.") : new Error("socket hang up");
    }, { retry: { attempts: 3, delayMs: 20 } }), {
    input: z.object({ failures: z.number(), final: z.boolean().optional() }),
  });
  await using server = await instance([flaky]);
  const outcome = async (
    args,
  ) => [await server.text(await server.start("flaky", args)), tries.splice(0)];

  const [text, [a, b, c]] = await outcome({ failures: 2 });
  assert.deepEqual([text, a.attempt, b.attempt, c.attempt], ["at last", 1, 2, 3]);
  assert.deepEqual([b.key, c.key], [a.key, a.key]);
  assert.ok(b.at >= a.at + 20 && c.at >= b.at + 40);

  const [hidden, all] = await outcome({ failures: 9 });
  assert.match(hidden, /^The tool failed/);
  assert.equal(all.length, 3);
  assert.notEqual(all[0].key, a.key);
  const [shown, one] = await outcome({ failures: 9, final: true });
  assert.deepEqual([shown, one.length], ["No such order.", 1]);
});

Deno.test("a write outside a step is refused, even if the handler catches that", async () => {
  await using server = await instance([
    task("write", (_, ctx) => ctx.store.set("k", 1).catch(() => "went on")),
    task("post", (_, ctx) => ctx.fetch("http://localhost:0/", { method: "POST" })),
    task("read", async (_, ctx) => String(await ctx.store.get("k"))),
  ]);
  for (const name of ["write", "post"]) {
    assert.match(await server.text(await server.start(name)), /wrote outside a step/);
  }
  assert.equal(await server.text(await server.start("read")), "undefined");
});

Deno.test("a task is visible to its owner alone", async () => {
  await using server = await instance([nap]);
  const taskId = await server.start("nap");
  for (const method of ["tasks/get", "tasks/cancel", "tasks/update"]) {
    await assert.rejects(server.as("bob").request(method, { taskId }), /no such task/);
  }
  const { content } = await server.as("bob", {}).call("check-job", { id: taskId, cancel: true });
  assert.match(content[0].text, /You have no job with that id/);
  assert.equal((await server.get(taskId)).status, "working");
});

Deno.test("the largest result is kept, whole, until the task's time is up", async () => {
  const page = '<"'.repeat(1_300_000);
  const big = task("big", () => ({ page }), { output: z.object({ page: z.string() }) });
  await using server = await instance([big], { limits: { maxTaskTtlMs: 5 * HOUR } });
  const taskId = await server.start("big");
  await server.when(taskId);
  using _ = later(4 * HOUR);
  const { result, ttlMs } = await server.get(taskId);
  assert.ok(result.structuredContent.page === page);
  assert.equal(ttlMs, 5 * HOUR);
  const { contents } = await server.request("resources/read", { uri: result.content.at(-1).uri });
  assert.ok(JSON.parse(contents[0].text).page === page);
  using _past = later(HOUR);
  await assert.rejects(server.get(taskId), /no such task; it may have expired/);
});

Deno.test("a task stops when its time is up, and may not sleep past that", async () => {
  const [hog, running] = endless();
  const limits = { maxTaskTtlMs: HOUR / 2, maxLeaseMs: 100 };
  await using server = await instance([hog, nap], { limits });
  assert.match(await server.text(await server.start("nap")), /--max-task-ttl-ms/);
  await server.start("endless");
  await until(() => running.length === 1);
  using _ = later(HOUR);
  await until(() => running[0].aborted);
});

Deno.test("a task whose question is not answered in time fails", async () => {
  await using server = await instance([task("ask", (_, ctx) => ctx.confirm("Go?"))]);
  const taskId = await server.start("ask");
  await server.when(taskId, "input_required");
  using _ = later(HOUR);
  assert.match(await server.text(taskId), /its question was not answered in time/);
});

Deno.test("a caller's unfinished tasks and stored bytes are bounded", async () => {
  const bulky = task("bulky", () => "x".repeat(50_000));
  const limits = { maxLiveRuns: 5, maxCallerBytes: 100_000 };
  await using server = await instance([nap, bulky], { limits });
  const replies = await times(20, () => server.call("nap"));
  const started = replies.filter(({ taskId }) => taskId);
  assert.equal(started.length, 5);
  assert.match(replies.find(({ isError }) => isError).content[0].text, /--max-live-runs is 5/);
  await server.request("tasks/cancel", { taskId: started[0].taskId });
  assert.ok(await server.start("nap"));

  const bob = server.as("bob");
  for (let i = 0; i < 2; i++) await bob.when(await bob.start("bulky"));
  assert.match((await bob.call("bulky")).content[0].text, /--max-caller-bytes is 100000/);
  using _ = later(25 * HOUR);
  assert.ok(await bob.start("bulky"));
});

Deno.test("a task outlasts an outage of whatever checks its owner", async () => {
  let failures = 8;
  const refresh = (owner) => failures-- > 0 ? Promise.reject(new Error("Down")) : owner;
  const limits = { maxLeaseMs: 50 };
  await using server = await instance([task("job", () => "done")], { refresh, limits });
  assert.equal(await server.text(await server.start("job")), "done");
});

Deno.test("a task keeps its lease while many parallel steps wait to be recorded", async () => {
  await using database = await memoryDatabase();
  const commit = database.commit.bind(database);
  database.commit = (...args) => delay(10).then(() => commit(...args));
  let acts = 0;
  const wide = task("wide", async (_, ctx) => {
    await times(300, (i) => ctx.step(`item ${i}`, () => acts++));
    return String(acts);
  });
  const options = { database, limits: { maxLeaseMs: 1000 } };
  await using first = await instance([wide], options);
  await using _second = await instance([wide], options);
  assert.equal(await first.text(await first.start("wide")), "300");
});
