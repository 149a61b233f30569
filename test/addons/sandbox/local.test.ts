import assert from "node:assert/strict";
import { sandbox } from "../../../src/addons/sandbox/mod.ts";
import { ToolError } from "../../../src/kit/mod.ts";
import { until } from "../../support/wait.ts";
import { openSandbox } from "./open-sandbox.ts";

Deno.test("the console shows values much as Deno's does", async () => {
  await using box = await openSandbox();
  const { stdout, stderr } = await box.run(`
    class Point { x = 1 }
    const loop = { "a b": [1n, -0, "s", null] }; loop.self = loop;
    console.log("text", loop, new Point(), new Map([[1, new Set([2])]]), new Date(0), [], /a/g);
    console.log("%s is %d%%", "it", "5", "more");
    console.log();
    console.warn("é😀\\0end");`);
  assert.deepEqual(stdout.split("\n"), [
    'text { "a b": [ 1n, -0, "s", null ], self: [Circular] } Point { x: 1 } Map { 1 => Set { 2 } } ' +
    "1970-01-01T00:00:00.000Z [] /a/g",
    "it is 5% more",
    "",
    "",
  ]);
  assert.equal(stderr, "é😀\0end\n");
});

Deno.test("the code has no way out, and nothing carries over", async () => {
  await using box = await openSandbox({ maxRuns: 1 });
  await box.run("globalThis.kept = 1; Array.prototype.map = null; console.log = null;");
  const { value } = await box.run(`
    const outer = console.log.constructor("return globalThis")();
    const names = ["kept", "Deno", "process", "fetch", "require", "WebSocket", "std", "os"];
    const imported = await import("node:fs").then(() => true, () => false);
    return { found: names.map((name) => name in outer).includes(true), imported };`);
  assert.deepEqual(value, { found: false, imported: false });
});

Deno.test("a bracket left open is reported within the code", async () => {
  await using box = await openSandbox();
  assert.match((await box.run("if (1) {\n1")).stderr, /brackets do not match\n.*code:2\n/);
});

const RUNAWAYS = [
  ["a long built-in", "Array(2 ** 32 - 1).indexOf(1)", 124, /time limit of 500 ms/],
  ["a slow pattern", "/(a+)+b/.test('a'.repeat(99))", 124, /time limit/],
  ["endless promises", "for (;;) await null", 124, /time limit/],
  ["an endless interval", "setInterval(() => {}, 5)", 124, /time limit/],
  ["many objects", "for (const all = [];;) try { all.push({}) } catch {}", 137, /limit of 8 MiB/],
  ["many buffers", "await 0; for (const all = [];;) all.push(new Uint8Array(1e5))", 137, /memory/],
  ["one large string", "'x'.repeat(1e8).toUpperCase()", 137, /memory/],
  ["a line too large to copy", "console.log('x'.repeat(3.5e6))", 137, /memory/],
  ["many clones", "for (const a = [];;) a.push(structuredClone(new Uint8Array(1e5)))", 137, /mem/],
  ["deep recursion", "(function f() { f() })()", 1, /Maximum call stack size exceeded\n.*code:2/],
  ["deep JSON", "JSON.parse('['.repeat(1e5))", 1, /stack/],
  ["many timers", "for (;;) setTimeout(() => {}, 1e9)", 1, /Over 10000 timers/],
  ["a promise that never settles", "await new Promise(() => {})", 1, /nothing can settle/],
];

Deno.test("code that runs away ends as a result with the output so far", async (t) => {
  await using box = await openSandbox({ maxMemoryBytes: 8 * 2 ** 20, maxRuns: 1 });
  await box.run("");
  for (const [name, code, exitCode, message] of RUNAWAYS) {
    await t.step(name, async () => {
      const timeoutMs = exitCode === 124 ? 500 : undefined;
      const result = await box.run(`console.log("before");\n${code}`, { timeoutMs });
      assert.match(result.stderr, message);
      assert.deepEqual([result.exitCode, result.stdout], [exitCode, "before\n"]);
      assert.equal((await box.run("return 1")).value, 1);
    });
  }
});

Deno.test("host functions take and give JSON, and only a ToolError's text gets in", async () => {
  let [now, most] = [0, 0];
  await using box = await openSandbox({
    maxValueChars: 1000,
    functions: () => ({
      async double(n) {
        most = Math.max(most, ++now);
        await new Promise((resolve) => setTimeout(resolve));
        now--;
        return n * 2;
      },
      refuse: () => Promise.reject(new ToolError("Not today.")),
      crash: () => Promise.reject(new Error("postgres://app:pw@db")),
    }),
  });
  const many = await box.run(`
    const all = await Promise.all(Array.from({ length: 200 }, (_, n) => double(n)));
    return all.every((value, n) => value === n * 2);`);
  assert.equal(many.value, true);
  assert.ok(most <= 32, `${most} calls at once`);
  assert.match((await box.run("\nawait refuse()")).stderr, /Error: Not today\.\n.*code:2/);
  assert.match((await box.run("await double('x'.repeat(1000))")).stderr, /limit of 1000/);
  const crashed = await box.call("try { await crash() } catch (error) { return error.message }");
  assert.equal(crashed.isError, true);
  assert.doesNotMatch(JSON.stringify(crashed), /pw@db/);
  assert.match(JSON.stringify(box.log), /postgres:/);
});

Deno.test("input or a host function's value that does not fit meets the memory limit", async () => {
  const large = "x".repeat(3e6);
  const functions = () => ({ get: () => Promise.resolve(large) });
  await using box = await openSandbox({ maxMemoryBytes: 2 ** 21, functions });
  assert.equal((await box.run("return input.length", { input: large })).exitCode, 137);
  assert.equal((await box.run("return (await get()).length")).exitCode, 137);
});

Deno.test("a run that pauses at a question gives up its slot, and is replayed", async () => {
  const functions = (ctx) => ({ confirm: (message) => ctx.confirm(message) });
  await using box = await openSandbox({ maxRuns: 1, functions });
  assert.equal((await box.run("return await confirm('Sure?')")).value, true);
  assert.deepEqual(box.asked, ["Sure?"]);
});

Deno.test("cancelling frees the slot, whether the code is busy or waiting", async () => {
  for (const code of ["started(); for (;;);", "await started()"]) {
    const controller = new AbortController();
    const started = () => new Promise(() => controller.abort());
    await using box = await openSandbox({ maxRuns: 1, functions: () => ({ started }) });
    await assert.rejects(box.call(code, {}, controller.signal));
    assert.equal((await box.run("return 1")).value, 1);
  }
});

Deno.test("runs past the limit wait their turn, and a crowd is refused", async () => {
  const gate = Promise.withResolvers();
  let entered = 0;
  const wait = () => (entered++, gate.promise);
  await using box = await openSandbox({ maxRuns: 1, functions: () => ({ wait }) });
  const first = box.run("await wait()");
  await until(() => entered === 1);
  const others = Array.from({ length: 17 }, () => box.call("await wait()"));
  assert.match((await Promise.race(others)).content[0].text, /busy \(maxRuns is 1\)/);
  assert.equal(entered, 1);
  gate.resolve();
  await Promise.all([first, ...others]);
  assert.equal(entered, 17);
});

Deno.test("one caller's crowd leaves room for another caller", async () => {
  const gate = Promise.withResolvers();
  let entered = 0;
  const functions = () => ({ wait: () => (entered++, gate.promise) });
  const shared = sandbox({ maxRuns: 2, timeoutMs: 40_000 });
  await using ann = await openSandbox({ shared, functions, caller: { id: "ann" } });
  await using bob = await openSandbox({ shared, caller: { id: "bob" } });
  const crowd = Array.from({ length: 34 }, () => ann.call("await wait()"));
  assert.match((await Promise.race(crowd)).content[0].text, /busy/);
  const runs = await Promise.all([bob.run("return 1"), bob.run("return 2")]);
  assert.deepEqual(runs.map(({ value }) => value), [1, 2]);
  assert.ok(entered <= 1);
  gate.resolve();
  await Promise.all(crowd);
});

Deno.test("code that is too long is refused before its types are removed", async () => {
  await using box = await openSandbox();
  const { content } = await box.call("1;".repeat(2 ** 17 + 1), { language: "typescript" });
  assert.equal(content[0].text, "The code is too long (maxCodeChars is 262144).");
  assert.equal((await box.run("1;".repeat(2 ** 17), { language: "typescript" })).exitCode, 0);
});

Deno.test("a limit that makes no sense is refused by name", () => {
  assert.throws(() => sandbox({ maxRuns: 0 }), /maxRuns from 1/);
  assert.throws(() => sandbox({ timeoutMs: Infinity }), /timeoutMs from 1/);
});
