// Mixed work on two instances, with rude clients and a store outage. It fails on a wrong reply, a
// lost task, an error while the store is up, growing memory, or storage that does not shrink.
// Usage: deno task soak [MINUTES] [kv|postgres]
import assert from "node:assert/strict";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { setTimeout as delay } from "node:timers/promises";
import { LAST_CHARACTER } from "../src/kit/store/database.ts";
import { startPostgres } from "../test/support/postgres.ts";
import { tempDir } from "../test/support/process.ts";
import { soakClients } from "../test/support/soak-clients.ts";
import { kvPlace, postgresPlace } from "../test/support/stores.ts";
import { startTaskServer, textOf } from "../test/support/tasks.ts";

const [MINUTE, MiB] = [60_000, 1024 * 1024];
const OUTAGE_MS = 20_000;
/** What began during the outage may still fail for this long after it. */
const AFTERMATH_MS = 2000;
const SAMPLES = 24;

const [minutes, kind] = [Number(Deno.args[0] ?? 15), Deno.args[1] ?? "kv"];
if (!(minutes >= 2) || !["kv", "postgres"].includes(kind)) {
  console.error("Usage: deno task soak [MINUTES, 2 or more] [kv|postgres]");
  Deno.exit(1);
}

await using stack = new AsyncDisposableStack();
const dir = stack.use(tempDir()).path;
const postgres = kind === "postgres" && stack.use(await startPostgres());
const place = postgres ? await postgresPlace(postgres) : kvPlace(dir);
const trail = join(dir, "trail.jsonl");
const options = {
  env: { ...place.env, TRAIL: trail, TICK: "1" },
  denoArgs: ["-A", "--v8-flags=--expose-gc"],
  // Short lives, so that the clean-up can be seen within the run.
  args: ["--max-task-ttl-ms=90000", "--max-question-ms=60000", "--max-session-idle-ms=60000"],
};
const servers = [
  stack.use(await startTaskServer(options)),
  stack.use(await startTaskServer(options)),
];
const database = stack.adopt(await place.open(), (database) => database.close());

const [startedAt, length] = [Date.now(), minutes * MINUTE];
const outage = { from: Infinity, to: Infinity };
const tallies = {};
const problems = [];
const { clients, checkCount } = soakClients(servers);
const [memory] = await Promise.all([
  sampleMemory(),
  delay(length * 0.4).then(breakStore),
  ...Object.entries(clients).flatMap(([name, { copies, act }]) =>
    Array.from({ length: copies }, () => repeat(name, act))
  ),
]);
console.table(tallies);

await check("the counter", checkCount);
await check("the schedule", checkTicks);
await check("the memory", () => memory.forEach(checkMemory));
await check("the storage", checkStorage);
await check("the shutdown", async () => {
  for (const server of servers) assert.equal(await server.stop(), 0, server.stderr.slice(-2000));
});
for (const problem of problems.slice(0, 20)) console.error(problem);
console.log(
  problems.length === 0 ? "The soak passed." : `The soak found ${problems.length} problems.`,
);
Deno.exitCode = problems.length === 0 ? 0 : 1;

async function check(name, act) {
  try {
    await act();
  } catch (error) {
    problems.push(`${name}: ${error.message}`);
  }
}

async function repeat(name, act) {
  const tally = tallies[name] ??= { right: 0, "failed in the outage": 0, problems: 0 };
  for (let turn = 0; Date.now() < startedAt + length; turn++) {
    const began = Date.now();
    try {
      await act(servers[turn % 2], servers[1 - turn % 2], crypto.randomUUID());
      tally.right++;
    } catch (error) {
      const metOutage = Date.now() > outage.from && began < outage.to + AFTERMATH_MS;
      const isExcused = metOutage && !(error instanceof assert.AssertionError);
      tally[isExcused ? "failed in the outage" : "problems"]++;
      if (!isExcused) problems.push(`${name}, ${began - startedAt} ms in: ${error.message}`);
    }
    await delay(Math.random() * 100);
  }
}

/** Crashes PostgreSQL, or holds the write lock of the KV file. */
async function breakStore() {
  outage.from = Date.now();
  if (postgres) {
    await postgres.stop("immediate");
    await delay(OUTAGE_MS);
    await postgres.start();
  } else {
    using file = new DatabaseSync(place.path, { timeout: 10_000 });
    file.exec("begin immediate");
    await delay(OUTAGE_MS);
  }
  outage.to = Date.now();
}

async function sampleMemory() {
  const samples = servers.map(() => []);
  for (let i = 1; i <= SAMPLES; i++) {
    await delay(startedAt + length * i / SAMPLES - Date.now());
    for (const [n, server] of servers.entries()) {
      samples[n].push(JSON.parse(textOf({ result: await server.tasks.call("memory") })));
      server.stderr = server.stderr.slice(-10_000);
    }
  }
  return samples;
}

/** Compares the last quarter of the run with the second, by their medians. */
function checkMemory(samples, n) {
  for (const [measure, slack] of [["heapUsed", 3], ["rss", 20]]) {
    const [early, late] = [1, 3].map((quarter) => {
      const part = samples.slice(quarter * SAMPLES / 4, (quarter + 1) * SAMPLES / 4);
      return part.map((one) => one[measure] / MiB).sort((a, b) => a - b)[SAMPLES / 8];
    });
    console.log(`Instance ${n + 1}, ${measure}: ${early.toFixed(1)}, then ${late.toFixed(1)} MiB`);
    if (late > early * 1.1 + slack) {
      problems.push(`the memory: ${measure} of instance ${n + 1} grew`);
    }
  }
}

function checkTicks() {
  const keys = Deno.readTextFileSync(trail).trim().split("\n").map((line) => JSON.parse(line).key);
  const count = new Set(keys).size;
  const due = Math.floor(Date.now() / MINUTE) - Math.floor(startedAt / MINUTE);
  console.log(`Scheduled tasks: ${count} for ${due} ticks`);
  // One tick may come while the instances start, and one may be lost to the outage.
  assert.ok(Math.abs(count - due) <= 1, `${count} tasks for ${due} ticks`);
}

/** Counts what has expired too, for as long as it takes up room. */
async function storedMiB() {
  let bytes = 0;
  for await (const { key, value } of database.list("", LAST_CHARACTER)) {
    bytes += key.length + value.length;
  }
  return bytes / MiB;
}

async function checkStorage() {
  const peak = await storedMiB();
  let now = peak;
  for (const end = Date.now() + 7 * MINUTE; now > peak / 5 && Date.now() < end;) {
    await delay(10_000);
    // The clean-up job does this every 15 minutes, which is too long to wait.
    await database.sweep();
    now = await storedMiB();
  }
  console.log(`Stored: ${peak.toFixed(1)} MiB at the end of the work, then ${now.toFixed(1)} MiB`);
  assert.ok(now <= peak / 5, "it did not shrink to a fifth");
}
