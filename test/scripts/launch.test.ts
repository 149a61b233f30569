import assert from "node:assert/strict";
import { join } from "node:path";
import { ERAS, openClient } from "../support/clients.ts";
import { freePort, tempDir } from "../support/process.ts";
import { copyProject, serverWith } from "../support/project-copy.ts";
import { until } from "../support/wait.ts";

const READER = serverWith(
  'open("read", (_, ctx) => Deno.readTextFile(ctx.use(notes) + "/a.txt")), ' +
    'open("stray", (_, ctx) => Deno.readTextFile(ctx.use(notes) + "/../secret.txt"))',
  'const notes = setting({ env: "NOTES", schema: z.string(), description: "Notes", folder: true });',
);

Deno.test("a folder setting is granted once, and no more than that folder", async (t) => {
  using project = copyProject();
  using outside = tempDir();
  const notes = join(outside.path, "my notes");
  Deno.mkdirSync(notes);
  Deno.writeTextFileSync(join(notes, "a.txt"), "a note");
  Deno.writeTextFileSync(join(outside.path, "secret.txt"), "a secret");
  project.write("src/mcp/server.ts", READER);

  await t.step("--help works while the setting is missing", async () => {
    assert.match((await project.task("start", "--help")).stdout, /--notes VALUE, NOTES/);
  });
  project.write(".env", `NOTES=${notes}\nMCP_NO_STDIO=true`);

  await t.step("to deno task start", async () => {
    assert.equal((await project.task("start", "call", "read")).stdout, "a note\n");
    const { code, stderr } = await project.task("start", "call", "stray");
    assert.equal(code, 1);
    assert.match(stderr, /Requires read access/);
  });

  await t.step("to a host, which starts it in / with no PATH", async () => {
    const { stdout } = await project.task("connect", "claude-desktop");
    const { command, args, env } = JSON.parse(stdout).mcpServers.copy;
    const stdio = { command, args, cwd: "/", env: { ...env, PATH: "", ...cacheOf(Deno.env) } };
    await using mcp = await openClient({ era: "2025", stdio });
    assert.equal((await mcp.call("read")).text, "a note");
  });

  await t.step("and a launch without it names the fix", async () => {
    const { stderr } = await project.run("run", "-q", "-P=server", "main.ts");
    assert.ok(stderr.includes(`--allow-read=${notes}. Start with "deno task start"`), stderr);
  });
});

function cacheOf(env) {
  return env.has("DENO_DIR") ? { DENO_DIR: env.get("DENO_DIR") } : {};
}

// The SDK gives up on its stream after two tries, which a loaded machine can outlast.
const reconnectionOptions = {
  maxRetries: 1000,
  initialReconnectionDelay: 100,
  maxReconnectionDelay: 100,
  reconnectionDelayGrowFactor: 1,
};

Deno.test("deno task dev reloads on save, and clients of both eras carry on", async () => {
  using project = copyProject();
  project.write("src/mcp/server.ts", serverWith('open("first", () => "old")'));
  await using dev = project.start("task", "-q", "dev", "--port", String(freePort()));
  const starts = () => dev.log.filter(({ message }) => message === "Listening");
  await until(() => starts().length === 1, "the first start", 60_000);
  await using stack = new AsyncDisposableStack();
  const clients = [];
  for (const era of ERAS) {
    const mcp = stack.use(await openClient({ era, url: starts()[0].url, reconnectionOptions }));
    assert.equal((await mcp.call("first")).text, "old");
    assert.equal((await mcp.client.listTools()).tools.length, 1);
    clients.push(mcp);
  }

  project.write("src/mcp/server.ts", "not TypeScript at all");
  await until(() => /SyntaxError/.test(dev.stderr), "the mistake");
  const count = starts().length;
  project.write(
    "src/mcp/server.ts",
    serverWith('open("first", () => "new"), open("second", () => "")'),
  );
  await until(() => starts().length > count, "the restart", 60_000);
  for (const mcp of clients) {
    assert.equal((await mcp.call("first")).text, "new");
    assert.deepEqual((await mcp.client.listTools()).tools.map(({ name }) => name), [
      "first",
      "second",
    ]);
  }
  await until(() => clients[0].notices.some(({ method }) => /tools\/list_changed/.test(method)));
});
