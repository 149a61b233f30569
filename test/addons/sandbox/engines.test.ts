import assert from "node:assert/strict";
import { until } from "../../support/wait.ts";
import { openSandbox } from "./open-sandbox.ts";
import { startStandIn, TOKEN } from "./stand-in.ts";

/** The real client of Deno Sandbox, pointed at the stand-in. */
async function openRemote({ before, token = TOKEN, ...options } = {}) {
  const service = await startStandIn(before);
  Deno.env.set("DENO_SANDBOX_ENDPOINT", service.url);
  const box = await openSandbox({ ...options, settings: { DENO_DEPLOY_TOKEN: token } });
  return {
    ...box,
    vms: service.vms,
    async [Symbol.asyncDispose]() {
      await using _service = service;
      await box.close();
      await until(() => service.vms.every(({ released }) => released), "every VM's release");
    },
  };
}

for (const [engine, open] of Object.entries({ local: openSandbox, remote: openRemote })) {
  Deno.test(`${engine}: TypeScript runs with await, timers, input and a value`, async () => {
    await using box = await open();
    const code = `\uFEFFenum Unit { One = 1 }\r
      const add = (a: number): number => a + Unit.One;\r
      setTimeout(() => console.log("last"), 50);
      await new Promise((resolve) => setTimeout(resolve, 1));
      console.log("é😀", { a: [1] });
      console.error("careful");
      return { sum: add(input.n) }; // The end.`;
    const { executionTimeMs, ...result } = await box.run(code, {
      language: "typescript",
      input: { n: 2 },
    });
    assert.equal(typeof executionTimeMs, "number");
    assert.deepEqual(result, {
      stdout: "é😀 { a: [ 1 ] }\nlast\n",
      stderr: "careful\n",
      exitCode: 0,
      value: { sum: 3 },
    });
  });

  Deno.test(`${engine}: a value keeps its Sets, Maps and bigints, and an error its cause`, async () => {
    await using box = await open();
    const { stdout, value } = await box.run(`
      console.count(); console.count(); console.countReset(); console.count();
      return { set: new Set([1]), map: new Map([["a", 2n ** 64n]]) };`);
    assert.equal(stdout, "default: 1\ndefault: 2\ndefault: 1\n");
    assert.deepEqual(value, { set: [1], map: [["a", "18446744073709551616"]] });
    const { stderr } = await box.run('throw new Error("outer", { cause: new Error("inner") })');
    assert.match(stderr, /outer.*Caused by:? Error: inner/s);
  });

  Deno.test(`${engine}: an error names the code's own line`, async () => {
    await using box = await open();
    const faults = [
      ["javascript", "#!/usr/bin/env deno\n\nlet x = ;", /SyntaxError/],
      ["typescript", "\n\nlet x: = 1;", /SyntaxError/],
      ["typescript", "interface A {\n  b: 1 }\nthrow new RangeError('mine');", /RangeError: mine/],
      ["javascript", "async function main() {\n  await 0;\n  null.x;\n}\nmain();", /TypeError/],
      ["javascript", "setTimeout(() => {\n\n  null.x;\n});", /TypeError/],
    ];
    for (const [language, code, message] of faults) {
      const { stderr, exitCode } = await box.run(code, { language });
      assert.match(stderr, message);
      assert.match(stderr, /[ (]code(\.[jt]s)?:3\b/);
      assert.equal(exitCode, 1);
    }
  });

  Deno.test(`${engine}: each limit ends the run, with the output so far`, async () => {
    await using box = await open({ maxOutputChars: 9000, maxValueChars: 100 });
    const runaways = [
      ["for (;;);", 124, /time limit of 2000 ms/, 2000],
      ["for (const all = [];;) all.push(Array(1e5).fill(1.5))", 137, /memory limit of 64 MiB/],
      ["for (;;) try { console.log('more') } catch {}", 153, /limit of 9000 characters/],
      ["return 'x'.repeat(100)", 153, /value passed its limit of 100/],
    ];
    await box.run("");
    for (const [code, exitCode, message, timeoutMs] of runaways) {
      const result = await box.run(`console.log("before"); ${code}`, { timeoutMs });
      assert.match(result.stderr, message);
      assert.match(result.stdout, /^before\n/);
      assert.ok(result.stdout.length <= 9000);
      assert.equal(result.exitCode, exitCode);
    }
  });
}

Deno.test("remote: the VM has no network, and the code has no permissions", async () => {
  await using box = await openRemote();
  const { value } = await box.run(`return ["net", "read", "write", "env", "run", "ffi", "sys"]
    .filter((name) => Deno.permissions.querySync({ name }).state === "granted")`);
  assert.deepEqual(value, []);
  assert.deepEqual(box.vms[0].config.allow_net, []);
  assert.equal(box.vms[0].config.stop_at_ms, undefined);
});

Deno.test("remote: a cancelled run frees its slot and its VM, even one still starting", async () => {
  for (const step of ["create", "processWait"]) {
    const [controller, gate] = [new AbortController(), Promise.withResolvers()];
    const before = (method) => {
      if (method !== step || controller.signal.aborted) return;
      controller.abort();
      return gate.promise;
    };
    await using box = await openRemote({ before, maxRuns: 1 });
    await assert.rejects(box.call("return 1", {}, controller.signal));
    assert.equal((await box.run("return 2")).value, 2);
    gate.resolve();
    await until(() => box.vms.filter(({ released }) => released).length === 2);
  }
});

Deno.test("remote: a failure of the service is logged, and the VM is released", async () => {
  const before = (method) => method === "spawn" && Promise.reject(new Error("No room"));
  await using box = await openRemote({ before });
  assert.equal((await box.call("return 1")).isError, true);
  assert.match(JSON.stringify(box.log), /No room/);
  await until(() => box.vms[0].released);
});

Deno.test("remote: a wrong token is logged as the cause", async () => {
  await using box = await openRemote({ token: "ddo_wrong" });
  assert.equal((await box.call("return 1")).isError, true);
  assert.match(JSON.stringify(box.log), /token is invalid or expired/);
});

Deno.test("remote: a run with host functions stays in this process", async () => {
  await using box = await openRemote({ functions: () => ({ one: () => Promise.resolve(1) }) });
  assert.equal((await box.run("return await one()")).value, 1);
  assert.equal(box.vms.length, 0);
});
