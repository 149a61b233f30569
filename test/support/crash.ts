import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import * as fc from "fast-check";
import { tempDir } from "./process.ts";
import { startTaskServer, textOf } from "./tasks.ts";
import { until } from "./wait.ts";

const INSTANCES = 3;
const STEP_MS = 100;

/**
 * Starts three-step tasks on three instances in rounds, and in each round kills one with SIGKILL.
 * Throws unless every acknowledged task ends right, and no recorded step ran again. The seed fixes
 * the victims and the moments; the rest of the timing is the machine's.
 */
export async function crashTest({ env, tasks, kills, seed, args = [] }) {
  using dir = tempDir();
  const trail = join(dir.path, "trail.jsonl");
  await using stack = new AsyncDisposableStack();
  const start = async () =>
    stack.use(await startTaskServer({ env: { ...env, TRAIL: trail }, args }));
  const servers = await Promise.all(Array.from({ length: INSTANCES }, start));

  const acknowledged = new Map();
  let sent = 0;
  const submit = async (server) => {
    const id = `task-${sent++}`;
    try {
      acknowledged.set(id, await server.tasks.start("three-steps", { id, ms: STEP_MS }));
    } catch (error) {
      if (!server.isKilled) throw error;
    }
  };
  const submitUpTo = async (count) => {
    while (acknowledged.size < count) {
      const alive = servers.filter(({ isKilled }) => !isKilled);
      const wanted = { length: count - acknowledged.size };
      await Promise.all(Array.from(wanted, (_, i) => submit(alive[i % alive.length])));
    }
  };

  const moment = fc.noBias(fc.tuple(fc.nat(INSTANCES - 1), fc.nat(5 * STEP_MS)));
  for (
    const [round, [victim, ms]] of (await fc.sample(moment, { seed, numRuns: kills })).entries()
  ) {
    const killing = delay(ms).then(async () => {
      await Object.assign(servers[victim], { isKilled: true }).stop("SIGKILL");
      servers[victim] = await start();
    });
    await Promise.all([killing, submitUpTo(Math.ceil(tasks * (round + 1) / kills))]);
  }

  const lastKill = Date.now();
  const results = new Map();
  for (const [id, taskId] of acknowledged) {
    const server = servers[results.size % INSTANCES];
    const task = await until(
      async () => {
        const task = await server.tasks.get(taskId);
        return task.status !== "working" && task;
      },
      `${id} to end`,
      120_000,
    );
    results.set(id, { text: textOf(task), endedAt: Date.parse(task.lastUpdatedAt) });
  }
  const lastEnd = Math.max(...[...results.values()].map(({ endedAt }) => endedAt));
  const cutOff = checkTrail(await Deno.readTextFile(trail), results);
  return { tasks: results.size, kills, cutOff, msToRecover: Math.max(0, lastEnd - lastKill) };
}

/** Returns how many times a step was cut off, and so began again. */
function checkTrail(trail, results) {
  const steps = Map.groupBy(
    trail.trim().split("\n").map((line) => JSON.parse(line)),
    ({ id, step }) => `${id} ${step}`,
  );
  let cutOff = 0;
  for (const [id, { text }] of results) {
    const values = [0, 1, 2].map((step) => {
      const entries = steps.get(`${id} ${step}`) ?? [];
      const events = entries.map(({ event }) => event).join(" ");
      assert.match(
        events,
        /^(began )+recorded( recorded)*$/,
        `${id}, step ${step}: ${events}; ${text}`,
      );
      const { began, recorded } = Object.groupBy(entries, ({ event }) => event);
      assert.equal(new Set(began.map(({ key }) => key)).size, 1, `${id}: a step's key changed`);
      assert.equal(new Set(recorded.map(({ value }) => value)).size, 1, `${id}: a value changed`);
      cutOff += began.length - 1;
      return recorded[0].value;
    });
    assert.equal(text, `${id} ${values.join()}`);
  }
  return cutOff;
}
