// The example server, as people get it: in a bundle, from a clone, and on Deno Deploy's runtime.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { openBinding, openClient } from "../support/clients.ts";
import { oldestTest, onOldest } from "../support/oldest-deno.ts";
import { ROOT, tempDir } from "../support/process.ts";
import { findProgram, testWith } from "../support/programs.ts";
import { copyFromRoot, deno, exec, installBundle } from "../support/project.ts";

/** A task, the sandbox, the MCP App and the docs search. */
async function checkExamples({ call, client }) {
  assert.match((await call("delayed-echo", { text: "hello", delayMs: 1 })).text, /hello/);
  const code = { code: "const n: number = 6; console.log(n * 7)", timeoutMs: 20_000 };
  assert.equal((await call("execute-code", code)).structuredContent.stdout, "42\n");
  const { tools } = await client.listTools();
  const { resourceUri: uri } = tools.find(({ name }) => name === "fetch-website-info")._meta.ui;
  assert.match((await client.readResource({ uri })).contents[0].text, /<script/);
  assert.match((await call("search-docs", { query: "systemd unit" })).text, /docs\/deploying/);
}

Deno.test("the examples work inside the bundle", async () => {
  using dir = tempDir();
  const project = join(dir.path, "project");
  copyFromRoot(project, ["deno.json", "deno.lock", "main.ts", "src", "static", "docs"]);
  const bundle = await installBundle(await deno(project, "task", "-q", "bundle"), dir.path);
  await Deno.remove(project, { recursive: true });
  await using mcp = await openClient({ era: "2025", stdio: await bundle.launch() });
  await checkExamples(mcp);
});

const git = existsSync(join(ROOT, ".git")) && findProgram("git");
testWith("git and a repository", git, "a clone serves with deno task start", async () => {
  using dir = tempDir();
  await exec(git, ["clone", "--quiet", ROOT, dir.path]);
  const [command, args] = [Deno.execPath(), ["task", "-q", "start"]];
  const stdio = { command, args, cwd: dir.path, env: Deno.env.toObject() };
  await using mcp = await openClient({ era: "2025", stdio });
  assert.equal((await mcp.call("increment-counter")).structuredContent.value, 1);
  assert.equal(await exec(git, ["status", "--porcelain"], { cwd: dir.path }), "");
});

oldestTest("on the oldest Deno, the examples work, and the sandbox holds", async () => {
  using dir = tempDir();
  const launch = { ...await onOldest(dir.path), main: join(ROOT, "main.ts"), dir: dir.path };
  await using mcp = await openBinding({ era: "2025", transport: "stdio", ...launch });
  await checkExamples(mcp);
  const endless = await mcp.call("execute-code", { code: "for (;;);", timeoutMs: 100 });
  assert.ok(endless.structuredContent.exitCode > 0);
});
