import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { openClient } from "../support/clients.ts";
import { FIXTURE, ROOT, tempDir } from "../support/process.ts";
import { findProgram, testWith } from "../support/programs.ts";
import { copyFromRoot, exec, writeFiles } from "../support/project.ts";

const UNIT = join(ROOT, "deploy/mcp-server.service");
const analyze = findProgram("systemd-analyze");
const PATH = `${dirname(Deno.execPath())}:${Deno.env.get("PATH")}`;
const lineOf = (path, pattern) => Deno.readTextFileSync(path).match(pattern)[1];
const inDockerfile = (pattern) => lineOf(join(ROOT, "deploy/Dockerfile"), pattern);

/** Installs a server in `cwd`, issues a token, runs `command` there and calls a tool through it. */
async function serves(cwd, [program, ...args], whileUp = () => {}) {
  copyFromRoot(cwd, ["deno.json", "deno.lock", "src", "scripts"]);
  writeFiles(cwd, { "main.ts": Deno.readTextFileSync(FIXTURE).replaceAll("../../", "./") });
  const token = await exec("deno", ["task", "-q", "token", "add", "ada"], { cwd, env: { PATH } });
  await using child = new Deno.Command(program, {
    args,
    cwd,
    env: { PATH, MCP_PORT: "0" },
    stdin: "null",
    stderr: "piped",
  }).spawn();
  let log = "";
  for await (const text of child.stderr.pipeThrough(new TextDecoderStream())) {
    const port = (log += text).match(/"Listening".*:(\d+)\/mcp/)?.[1];
    if (!port) continue;
    const url = `http://127.0.0.1:${port}/mcp`;
    await using mcp = await openClient({ era: "2026", url, token });
    assert.equal((await mcp.call("count")).text, "1");
    return await whileUp(port);
  }
  assert.fail(log);
}

testWith("systemd-analyze", analyze, "the systemd unit is valid and hardened", async () => {
  // It exits with 0 after a warning, such as of a setting that it does not know.
  const { code, stderr } = await new Deno.Command(analyze, { args: ["verify", UNIT] }).output();
  assert.equal(code, 0);
  assert.doesNotMatch(new TextDecoder().decode(stderr), /mcp-server/);
  await exec(analyze, ["security", "--offline=true", "--threshold=15", UNIT]);
});

Deno.test("the unit's command serves", async () => {
  using dir = tempDir();
  await serves(dir.path, lineOf(UNIT, /^ExecStart=(.*)/m).split(" "));
});

Deno.test("the image's command serves, and its health check tells up from down", async () => {
  using dir = tempDir();
  const [entry, cmd, [program, ...args]] = [
    /^ENTRYPOINT (.*)/m,
    /^CMD (.*)/m,
    /^HEALTH.* CMD (.*)/m,
  ]
    .map((pattern) => JSON.parse(inDockerfile(pattern)));
  const check = (MCP_PORT) => exec(program, args, { env: { PATH, MCP_PORT } });
  await serves(dir.path, [...entry, ...cmd], check);
  const unwell = () => new Response(null, { status: 503 });
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, unwell);
  await assert.rejects(check(String(server.addr.port)));
  assert.equal(
    inDockerfile(/^FROM .*:(.*)/m),
    lineOf(join(ROOT, ".ci/run"), /^DENO_VERSION=(.*)/m),
  );
});
