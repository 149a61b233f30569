import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { randomId } from "../../src/kit/ids.ts";
import { ownerOf } from "../../src/kit/runs/run.ts";
import { ROOT, spawn, tempDir } from "../../test/support/process.ts";
import { kvPlace } from "../../test/support/stores.ts";
import { startTaskServer, tasksAt, textOf } from "../../test/support/tasks.ts";
import { until } from "../../test/support/wait.ts";

const CLIENTS = 32;
const SLEEPERS = 100_000;

/** Tasks over HTTP on the default store, empty and with many asleep, beside the SDK's in memory. */
export async function run(): Promise<
  { name: string; value: number; unit: string; target?: string }[]
> {
  using dir = tempDir();
  const [empty, crowded] = [kvPlace(dir.path), kvPlace(dir.path)];
  await addSleepers(crowded);
  const rows = [];
  for (const [label, { env }] of [["Deno KV", empty], ["Deno KV, 100,000 asleep", crowded]]) {
    await using server = await startTaskServer({ env });
    rows.push(...await measure(label, server.tasks));
  }
  await using sdk = spawn({
    main: join(ROOT, "bench/servers/sdk-tasks.ts"),
    config: join(ROOT, "bench/deno.json"),
  });
  await until(() => sdk.stdout.endsWith("\n") || sdk.code !== undefined, "the SDK's server");
  assert.equal(sdk.code, undefined, sdk.stderr);
  const baseline = await measure("SDK, in memory", tasksAt(sdk.stdout.trim()));
  return [...rows, ...baseline.map(({ target: _, ...row }) => row)];
}

async function measure(label, tasks) {
  const idle = await idleCpu(tasks);
  const latency = await timeToStart(tasks);
  await throughput(tasks, 1000);
  const rate = await throughput(tasks, 2000);
  return [
    {
      name: `Tasks, creation to result (${label})`,
      value: rate,
      unit: "tasks/s",
      target: ">= 500",
    },
    { name: `Task, call to start, median (${label})`, value: latency, unit: "ms", target: "< 20" },
    { name: `CPU when idle (${label})`, value: idle, unit: "%", target: "< 1" },
  ];
}

async function resultOf(tasks, name, args) {
  const taskId = await tasks.start(name, args);
  for (const end = Date.now() + 10_000; Date.now() < end; await delay(10)) {
    const task = await tasks.get(taskId);
    if (task.status !== "working") return textOf(task);
  }
  throw new Error(`A task of ${name} did not end.`);
}

async function throughput(tasks, ms) {
  const started = performance.now();
  let done = 0;
  await Promise.all(Array.from({ length: CLIENTS }, async () => {
    while (performance.now() - started < ms) {
      const text = randomId();
      assert.equal(await resultOf(tasks, "echo-later", { text }), text);
      done++;
    }
  }));
  return done * 1000 / (performance.now() - started);
}

async function timeToStart(tasks) {
  const times = [];
  for (let i = 0; i < 21; i++) {
    const sentAt = performance.timeOrigin + performance.now();
    times.push(Number(await resultOf(tasks, "start-time")) - sentAt);
  }
  assert.ok(times.every(Number.isFinite));
  return times.sort((a, b) => a - b)[10];
}

async function idleCpu(tasks) {
  const microseconds = async () => {
    const { user, system } = JSON.parse(textOf({ result: await tasks.call("cpu") }));
    return user + system;
  };
  // The first calls load and compile code, which is not idling.
  for (let i = 0; i < 5; i++) await microseconds();
  await delay(300);
  const [before, started] = [await microseconds(), performance.now()];
  await delay(2500);
  return (await microseconds() - before) / 10 / (performance.now() - started);
}

/** Starts one real sleeping task, and copies its records for 100 other callers. */
async function addSleepers({ env, open }) {
  let taskId;
  {
    await using server = await startTaskServer({ env });
    taskId = await server.tasks.start("echo-later", { text: "asleep", ms: 3_600_000 });
    await until(async () => (await server.tasks.get(taskId)).statusMessage === "Sleeping");
  }
  const database = await open();
  const [owner, rest] = [ownerOf(taskId), taskId.split(".")[1]];
  const records = (await Array.fromAsync(database.list("due/", "own0")))
    .filter(({ key }) => key.includes(rest))
    .map((row) => ({ ...row, text: new TextDecoder().decode(row.value) }));
  assert.ok(records.some(({ key }) => key.startsWith("due/")));
  const [owners, encoder] = [Array.from({ length: 100 }, randomId).sort(), new TextEncoder()];
  for (let made = 0; made < SLEEPERS; made += 100) {
    const writes = Array.from({ length: 100 }, (_, i) => {
      const rename = (text) =>
        text.replaceAll(owner, owners[Math.floor(made / 1000)])
          .replaceAll(rest, String(made + i).padStart(22, "0"));
      return records.map(({ key, text, expiresAt }) => (
        { key: rename(key), value: encoder.encode(rename(text)), expiresAt }
      ));
    });
    await database.commit(new Map(), writes.flat());
  }
  await database.close();
}
