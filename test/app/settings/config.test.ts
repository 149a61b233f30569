import assert from "node:assert/strict";
import { join } from "node:path";
import { settingsTable } from "../../../src/app/settings/help.ts";
import { ROOT, run, tempDir } from "../../support/process.ts";

/** Runs `connect`, which shows the port and the store's path, with this `.env`. */
async function connectWith(file, { env, args = ["--http"] } = {}) {
  using dir = tempDir();
  const path = join(dir.path, ".env");
  Deno.writeTextFileSync(path, file);
  return await run({ args: ["connect", "cursor", ...args], env: { MCP_ENV_FILE: path, ...env } });
}

Deno.test("a flag beats the environment, which beats .env, unless it is an empty field", async () => {
  for (
    const [options, port] of [
      [{ env: { MCP_PORT: "${user_config.port}" } }, 1],
      [{ env: { MCP_PORT: "2" } }, 2],
      [{ env: { MCP_PORT: "2" }, args: ["--http", "-p", "3"] }, 3],
    ]
  ) assert.ok((await connectWith("MCP_PORT=1", options)).stdout.includes(`localhost:${port}/`));
});

Deno.test("a misspelt name gets the nearest setting, and another program's is left alone", async () => {
  const env = { MCP_LOG_LEVLE: "info", MCP_TIMEOUT: "5" };
  const { log } = await connectWith("MCP_PROT=1\nPORT=2\nMCP_COLOUR=red\nCOMPOSE_FILE=x", { env });
  assert.deepEqual(log.map(({ message }) => message.replace(/, from .* ignored\./, ":")), [
    "MCP_PROT: Did you mean MCP_PORT?",
    "PORT: Did you mean MCP_PORT?",
    "MCP_COLOUR: See --help.",
    "MCP_LOG_LEVLE: Did you mean MCP_LOG_LEVEL?",
  ]);
});

Deno.test("a value of the wrong type stops the server with one line", async () => {
  const { code, stderr } = await run({ env: { MCP_PORT: "80a" } });
  assert.equal(code, 1);
  assert.equal(
    stderr,
    'error: MCP_PORT (--port), from the environment: expected number; got "80a"\n',
  );
});

Deno.test("~ in a path is the home folder", async () => {
  using home = tempDir();
  const env = { MCP_KV_PATH: "~/data/store.db", HOME: home.path, DENO_DIR: await denoDir() };
  const { stdout } = await connectWith("", { env, args: [] });
  assert.equal(
    JSON.parse(stdout).mcpServers.fixture.env.MCP_KV_PATH,
    join(home.path, "data/store.db"),
  );
});

async function denoDir() {
  const { stdout } = await new Deno.Command(Deno.execPath(), { args: ["info", "--json"] }).output();
  return JSON.parse(new TextDecoder().decode(stdout)).denoDir;
}

Deno.test("docs/settings.md has every flag and limit (if not, run deno task env-example)", () => {
  const page = Deno.readTextFileSync(join(ROOT, "docs/settings.md"));
  assert.equal(page.match(/<!-- generated -->\n([^]*)<!-- end -->/)[1], settingsTable());
});

Deno.test("a time that no timer or store could keep is refused at start-up", async () => {
  for (const [flag, most] of [["--max-drain-ms", 1e9], ["--max-task-ttl-ms", 1e13]]) {
    const { code, stderr } = await run({ args: [flag, String(most + 1)] });
    assert.equal(code, 1);
    assert.match(stderr, new RegExp(`^error: .*${flag}.*<=${most}; got`));
  }
});
