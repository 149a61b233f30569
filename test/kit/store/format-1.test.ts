import assert from "node:assert/strict";
import { join } from "node:path";
import { run, startHttp, tempDir } from "../../support/process.ts";
import { kvPlace, storeTest } from "../../support/stores.ts";
import { tasksAt, textOf } from "../../support/tasks.ts";
import { events } from "../../support/wire.ts";
import ids from "./format-1/ids.json" with { type: "json" };

const file = (name) => join(import.meta.dirname, "format-1", name);
const main = file("server.ts");

async function checkEverythingIsThere({ env }) {
  // A session's age is judged by today's limit.
  const args = ["--max-session-idle-ms", String(200 * 365 * 86_400_000)];
  await using server = await startHttp({ main, env, args });
  const headers = { authorization: `Bearer ${ids.token}` };
  const tasks = tasksAt(server.url, { headers });
  assert.equal(await tasks.text(ids.taskId), "asleep since 2020 with 70000 characters");

  const stream = await fetch(server.url, {
    headers: { ...headers, "mcp-session-id": ids.sessionId, accept: "text/event-stream" },
    signal: AbortSignal.timeout(30_000),
  });
  assert.equal(stream.status, 200);
  assert.equal(textOf({ result: await tasks.call("count") }), "4");
  for await (const { message } of events(stream)) {
    if (message.params?.uri === "counts://mine") return;
  }
  assert.fail("The session has lost its subscription.");
}

Deno.test("a store file of format 1 opens with its counter, token, session and task", async () => {
  using dir = tempDir();
  const place = kvPlace(dir.path);
  await Deno.copyFile(file("store.db"), place.path);
  await checkEverythingIsThere(place);
});

storeTest(
  "a backup of format 1 restores its counter, token, session and task",
  async (newPlace) => {
    const place = await newPlace();
    const { stderr } = await run({
      main,
      env: place.env,
      args: ["store", "import", file("backup.jsonl")],
    });
    assert.equal(stderr, "");
    await checkEverythingIsThere(place);
  },
);
