import assert from "node:assert/strict";
import { run, spawn } from "../../support/process.ts";
import { until } from "../../support/wait.ts";

/** Runs `main.ts call`, with `input` typed at it. */
async function call(args, input = "") {
  await using process = spawn({ args: ["call", ...args], stdin: "piped" });
  await new Response(input).body.pipeTo(process.child.stdin).catch(() => {});
  await until(() => process.code !== undefined, "the call to end", 60_000);
  return process;
}

Deno.test("list shows each feature with what it takes", async () => {
  const { stdout } = await run({ args: ["list"] });
  for (const entry of ["chatter(times, size?, ms?)", "counts://{key}", "greet(name)"]) {
    assert.ok(stdout.includes(`\n  ${entry}\n`), entry);
  }
});

Deno.test("call prints the result of a tool, a prompt or a resource, and nothing else", async () => {
  for (
    const [args, output] of [
      [["echo", '{"text":"héllo"}'], "héllo\n"],
      [["greet", '{"name":"Ada"}'], "user: Greet Ada\n"],
      [["counts://none"], "0\n"],
    ]
  ) {
    const { stdout, stderr, code } = await call(args);
    assert.deepEqual([stdout, stderr, code], [output, "", 0]);
  }
});

Deno.test("call asks its questions, and asks again after an unfit answer", async () => {
  const { stdout, stderr } = await call(["two-questions"], "A\r\nAda\r\nperhaps\r\ny\r\n");
  assert.deepEqual(JSON.parse(stdout), { name: "Ada", before: 1, acted: 1 });
  assert.match(stderr, /Your name\?.*too short.*Greet Ada\?/s);
});

Deno.test("the end of the input is not a yes", async () => {
  assert.equal((await call(["confirm"])).stdout, "no\n");
});

Deno.test("call stays for a task, however long, and shows its progress", async () => {
  const { stdout, stderr } = await call(["job", '{"sleepMs":1500}', "--max-task-wait-ms", "1"]);
  assert.equal(stdout, "job 1\n");
  assert.match(stderr, /\[1\/2\] half way/);
});

Deno.test("a call that fails exits with 1 and the cause", async () => {
  for (
    const [args, message] of [
      [["echo"], /text: expected string/],
      [["echo", "{text}"], /not JSON/],
      [["ehco"], /No tool, prompt or resource is "ehco"/],
    ]
  ) {
    const { code, stdout, stderr } = await call(args);
    assert.deepEqual([code, stdout], [1, ""]);
    assert.match(stderr, message);
  }
});
