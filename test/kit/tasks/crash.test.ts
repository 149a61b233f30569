import assert from "node:assert/strict";
import { join } from "node:path";
import { crashTest } from "../../support/crash.ts";
import { postgresTest } from "../../support/postgres.ts";
import { run, tempDir } from "../../support/process.ts";
import { kvPlace, postgresPlace, storeTest } from "../../support/stores.ts";
import { startTaskServer, TASK_SERVER } from "../../support/tasks.ts";
import { until } from "../../support/wait.ts";

const shortLease = ["--max-lease-ms", "300"];
const said = (server, text) => until(() => server.stderr.includes(text), text);
const writers = async ({ tasks }) =>
  JSON.parse((await tasks.request("resources/read", { uri: "data://writers" })).contents[0].text);

storeTest("tasks end right while instances are killed", async (newPlace) => {
  const { env } = await newPlace();
  const args = ["--max-lease-ms", "3000"];
  assert.equal((await crashTest({ env, args, tasks: 90, kills: 4, seed: 7 })).tasks, 90);
});

Deno.test("a worker that froze and lost its lease can write nothing", {
  ignore: Deno.build.os === "windows",
}, async () => {
  using dir = tempDir();
  const gate = join(dir.path, "gate");
  // On a file, a process that is frozen inside a commit would lock the other out.
  const options = { dir: dir.path, args: ["--max-lease-ms", "2000"] };
  await using frozen = await startTaskServer(options);
  const taskId = await frozen.tasks.start("gated", { gate });
  await said(frozen, "at the gate");
  await using stack = new AsyncDisposableStack();
  stack.defer(() => frozen.child.kill("SIGCONT"));
  await until(async () => {
    frozen.child.kill("SIGSTOP");
    const { DatabaseSync } = await import("node:sqlite");
    using file = new DatabaseSync(join(dir.path, "store.db"));
    try {
      file.exec("begin immediate; rollback");
      return true;
    } catch {
      frozen.child.kill("SIGCONT");
    }
  });
  await using other = await startTaskServer(options);
  await said(other, "at the gate");
  await Deno.writeTextFile(gate, "");
  assert.equal(await other.tasks.text(taskId), String(other.child.pid));

  frozen.child.kill("SIGCONT");
  await until(() => frozen.log.some(({ outcome }) => outcome === "interrupted"));
  assert.equal(await frozen.tasks.text(taskId), String(other.child.pid));
  assert.deepEqual(await writers(frozen), [other.child.pid]);
  assert.doesNotMatch(other.stderr, /first step/);
});

Deno.test("shutdown lets a task finish, or else hands its lease back", async () => {
  using dir = tempDir();
  const [early, late] = ["early", "late"].map((name) => join(dir.path, name));
  // With a lease of an hour, only a hand-back lets the second instance go on.
  const args = ["--max-lease-ms", "3600000", "--max-drain-ms", "2000"];
  await using first = await startTaskServer({ dir: dir.path, args });
  const finished = await first.tasks.start("gated", { gate: early });
  const handedBack = await first.tasks.start("gated", { gate: late });
  await until(() => first.stderr.match(/at the gate/g)?.length === 2);
  const stopped = first.stop();
  await Deno.writeTextFile(early, "");
  assert.equal(await stopped, 0);

  await Deno.writeTextFile(late, "");
  await using second = await startTaskServer({ dir: dir.path, args });
  assert.equal(await second.tasks.text(finished), String(first.child.pid));
  assert.equal(await second.tasks.text(handedBack), String(second.child.pid));
  assert.doesNotMatch(second.stderr, /first step/);
});

Deno.test("a task that keeps killing its worker fails with that reason", async () => {
  using dir = tempDir();
  const options = { env: kvPlace(dir.path).env, args: shortLease };
  await using first = await startTaskServer(options);
  const sleeper = await first.tasks.start("echo-later", { text: "unharmed", ms: 1000 });
  // The reply races with the death, so the id is read from the store.
  await first.tasks.start("poison").catch(() => {});
  await first.exited;
  for (let death = 2; death <= 5; death++) {
    const args = [...shortLease, "--no-stdio", "--port", "0"];
    assert.equal((await run({ ...options, main: TASK_SERVER, args })).code, 137);
  }
  using kv = await Deno.openKv(options.env.MCP_KV_PATH);
  const queue = await Array.fromAsync(kv.list({ start: ["row", "due/"], end: ["row", "due0"] }));
  const taskId = queue.map(({ key }) => key[1].split("/")[2]).find((id) => id !== sleeper);
  await using last = await startTaskServer(options);
  const { status, error } = await last.tasks.when(taskId);
  assert.equal(status, "failed");
  assert.match(error.message, /its worker died 5 times in a row/);
  assert.equal(await last.tasks.text(sleeper), "unharmed");
});

postgresTest("a task whose step meets a store outage is resumed", async (postgres) => {
  using dir = tempDir();
  const gate = join(dir.path, "gate");
  const { env } = await postgresPlace(postgres);
  await using server = await startTaskServer({ env, args: ["--max-lease-ms", "2000"] });
  const taskId = await server.tasks.start("gated", { gate });
  await said(server, "at the gate");
  await postgres.stop("immediate");
  await Deno.writeTextFile(gate, "");
  await said(server, "tried to write");
  await postgres.start();
  assert.equal(await server.tasks.text(taskId), String(server.child.pid));
  assert.deepEqual(await writers(server), [server.child.pid]);
});
