import assert from "node:assert/strict";
import { z } from "zod";
import { registerCron } from "../../../src/app/cron.ts";
import { defineServer, schedule } from "../../../src/kit/mod.ts";
import { cleanUp } from "../../../src/kit/tasks/cleanup.ts";
import { tick } from "../../../src/kit/tasks/tick.ts";
import { connect } from "../../../src/kit/testing.ts";
import { instance, later, memoryDatabase, task } from "./instance.ts";

const MINUTE = 60_000;
const nap = task("nap", (_, ctx) => ctx.sleep(MINUTE).then(() => "awake"));
const other = task("other", () => "done");

/** Leaves a sleeping task in the store, from an instance that has since gone. */
async function leaveNap(database) {
  await using old = await instance([nap], { database });
  const taskId = await old.start("nap");
  await old.runtime.worker.scan();
  await old.runtime.worker.idle();
  return taskId;
}

/** The jobs that the server gives `Deno.cron`, by name, for the test to run as a platform would. */
function cronJobs({ runtime }) {
  const jobs = {};
  const real = Object.getOwnPropertyDescriptor(Deno, "cron");
  Object.defineProperty(Deno, "cron", { value: (name, when, run) => jobs[name] = { when, run } });
  try {
    registerCron(runtime.server, Promise.resolve(runtime));
  } finally {
    Object.defineProperty(Deno, "cron", real);
  }
  return jobs;
}

Deno.test("in a rolling deploy, a task waits for an instance that has its tool", async () => {
  await using database = await memoryDatabase();
  const taskId = await leaveNap(database);
  using _ = later(10 * MINUTE);
  await using without = await instance([other], { database });
  await without.runtime.worker.scan();
  await cleanUp(without.runtime);
  assert.equal((await without.get(taskId)).status, "working");
  await using _able = await instance([nap], { database });
  assert.equal(await without.text(taskId), "awake");
});

Deno.test("the clean-up job fails a task that no instance has been able to run", async () => {
  await using database = await memoryDatabase();
  const taskId = await leaveNap(database);
  using _ = later(17 * MINUTE);
  await using server = await instance([other], { database });
  const { when, run } = cronJobs(server)["cleanup-stale-tasks"];
  assert.equal(when, "*/15 * * * *");
  await run();
  const { status, error } = await server.get(taskId);
  assert.equal(status, "failed");
  assert.match(error.message, /no running instance has the tool "nap"/);
});

Deno.test("a cron job does the due work before it returns", async () => {
  const plain = task("nap", nap.run, { task: false });
  for (const [tool, job] of [[nap, "run-due-tasks"], [plain, "cleanup-stale-tasks"]]) {
    await using database = await memoryDatabase();
    const taskId = await leaveNap(database);
    await using server = await instance([tool], { database });
    await server.runtime.worker.idle();
    using _ = later(2 * MINUTE);
    await cronJobs(server)[job].run();
    assert.equal((await server.get(taskId)).status, "completed");
  }
});

Deno.test("a schedule starts one task a tick, however many instances run", async () => {
  const runs = [];
  const report = task("report", ({ days }, ctx) => void runs.push(`${ctx.caller.id} ${days}`), {
    task: false,
    access: ["reports"],
    input: z.object({ days: z.number() }),
  });
  const everyMinute = schedule({ cron: "* * * * *", tool: report, args: { days: 7 } });
  const off = schedule({ cron: "* * * * *", tool: report, args: { days: 0 }, enabled: false });
  await using database = await memoryDatabase();
  await using stack = new AsyncDisposableStack();
  const servers = [];
  for (let i = 0; i < 3; i++) {
    servers.push(stack.use(await instance([report, everyMinute, off], { database })));
  }
  const past = Math.floor(Date.now() / MINUTE) * MINUTE - 5 * MINUTE;
  for (const minute of [past, past + MINUTE]) {
    // One clock is early, and one is late.
    await Promise.all(
      servers.map(({ runtime }, i) => tick(runtime, everyMinute, minute + (i - 1) * 3000)),
    );
  }
  const jobs = cronJobs(servers[0]);
  await jobs[off.name].run();
  await jobs[everyMinute.name].run();
  for (const { runtime } of servers) await runtime.worker.idle();
  assert.deepEqual(runs, ["schedule 7", "schedule 7", "schedule 7"]);
});

Deno.test("a schedule that cannot work is refused when it is defined", () => {
  assert.throws(() => schedule({ cron: "daily", tool: nap }), /needs five fields/);
  const features = [schedule({ cron: "0 3 * * *", tool: "npa" }), nap];
  assert.throws(() => defineServer({ name: "t", version: "0", features }), /names the tool "npa"/);
});

Deno.test("a schedule is read as in a crontab: Monday is 1, and a range may wrap", async () => {
  const cases = {
    "*/5 3 15W 1 0": "*/5 3 15W JAN SUN",
    "0 3 * * 1": "0 3 * * MON",
    "0 3 * * 6,7": "0 3 * * SAT,SUN",
    "0 3 * * 1-5": "0 3 * * MON,TUE,WED,THU,FRI",
    "0 3 * * 0-7/3": "0 3 * * SUN,WED,SAT",
    "0 3 * * 1#2,5L": "0 3 * * MON#2,FRIL",
    "0 3 * * fri-SUN": "0 3 * * FRI,SAT,SUN",
    "0 3 * * 6-1": "0 3 * * SAT,SUN,MON",
    "58-1 22-2/2 L-2 NOV-2 *": "58,59,0,1 22,0,2 L-2 NOV,DEC,JAN,FEB *",
  };
  const schedules = Object.keys(cases).map((cron) => schedule({ cron, tool: nap }));
  await using database = await memoryDatabase();
  await using server = await instance([nap, schedules], { database });
  const jobs = cronJobs(server);
  assert.deepEqual(schedules.map(({ name }) => jobs[name].when), Object.values(cases));
});

Deno.test("a schedule with arguments that its tool refuses stops the start", async () => {
  await assert.rejects(
    connect([nap, schedule({ cron: "0 3 * * *", tool: nap, args: { dasy: 30 } })]),
    /Correct the args of the schedule "0 3 \* \* \*".* unknown field "dasy"/,
  );
});
