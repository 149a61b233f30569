import assert from "node:assert/strict";
import { existsSync, globSync } from "node:fs";
import { join } from "node:path";
import { server } from "../../src/mcp/server.ts";
import { ROOT } from "../support/process.ts";
import { copyProject } from "../support/project-copy.ts";

const EVERYTHING = [...Deno.readDirSync(ROOT)].map(({ name }) => name)
  .filter((name) => !/^(\.git|\.env|\.data|\.coverage|dist|node_modules)$/.test(name));

/** Runs setup, and checks what must hold after any choice. Gives the features that are left. */
async function setUp(project, ...args) {
  const { code, stdout, stderr } = await project.task("setup", "--name", "acme", ...args);
  assert.equal(code, 0, stderr);
  const backup = stdout.match(/removed is in (.+)/)[1];
  assert.ok(existsSync(join(backup, "src/mcp/server.ts")));
  Deno.removeSync(backup, { recursive: true });
  const patterns = ["**/*.*", ".*/**/*", ".env.example"];
  for (const path of globSync(patterns, { cwd: project.root })) {
    if (!Deno.statSync(join(project.root, path)).isFile) continue;
    assert.ok(!project.read(path).includes(server.name), `${path} has the template's name`);
  }
  // Every test that is left still finds what it imports.
  const graph = await project.run("test", "-q", "--no-run", "--no-check", "--frozen", "test/");
  assert.equal(graph.code, 0, graph.stderr);
  return (await project.task("start", "list")).stdout.match(/^ {2}\S+/gm)?.map((one) => one.trim());
}

Deno.test("setup can leave an empty server that passes deno task ci and its own tests", async () => {
  using project = copyProject(EVERYTHING);
  const description = 'Tracks "issues" for $& more.';
  const none = ["--examples", "none", "--addons", "none"];
  assert.equal(await setUp(project, "--description", description, ...none), undefined);
  assert.ok(project.read("src/mcp/server.ts").includes(description));
  assert.ok(project.read("README.md").startsWith(`# acme\n\n${description}\n`));
  assert.doesNotMatch(project.read("deno.json"), /"setup"|quickjs/);
  for (
    const args of [["task", "-q", "ci"], ["test", "-A", "--no-check", "--frozen", "test/mcp/"]]
  ) {
    const { code, stdout, stderr } = await project.run(...args);
    assert.equal(code, 0, stdout + stderr);
  }
});

Deno.test("setup keeps what is chosen or your own, and changes nothing after a bad choice", async () => {
  using project = copyProject(EVERYTHING);
  assert.equal((await project.task("new", "tool", "my-own")).code, 0);
  project.write("src/mcp/tools/more/rows.ts", 'import "../../../addons/stored-tools/mod.ts";\n');
  project.write("src/mcp/api.ts", 'import "../addons/openapi/mod.ts";\n');
  for (
    const [args, message] of [
      [[], /The name takes/],
      [["--name", "My Server"], /The name takes/],
      [["--name", "a", "--examples", "pome"], /no "pome" to keep. Choose from: .*poem/],
      [
        ["--name", "a", "--examples", "execute-code", "--addons", "none"],
        /needs the add-on sandbox/,
      ],
      [["--name", "a", "--addons", "stored-tools"], /api.ts imports src.addons.openapi/],
      [["--name", "a", "--addons", "openapi"], /rows.ts imports src.addons.stored-tools/],
    ]
  ) {
    const { code, stderr } = await project.task("setup", ...args);
    assert.equal(code, 1);
    assert.match(stderr, message);
  }
  project.write("src/mcp/api.ts", "");
  const features = await setUp(project, "--examples", "poem, greeting", "--addons", "stored-tools");
  assert.deepEqual(features, ["my-own(text)", "poem(prompt)", "greetings://{name}"]);
  assert.deepEqual(globSync("{src/addons/*,test/mcp/**/*.ts}", { cwd: project.root }).sort(), [
    "src/addons/stored-tools",
    "test/mcp/resources/greeting.test.ts",
    "test/mcp/server.test.ts",
    "test/mcp/tools/my-own.test.ts",
    "test/mcp/tools/poem.test.ts",
  ]);
});

Deno.test("setup changes only the name and description of a server that you have written", async () => {
  using project = copyProject(EVERYTHING);
  const source = (name, description) =>
    `import { defineServer, tool } from "../kit/mod.ts";

const ping = tool({ name: "ping", description: "Say pong.", access: "open", run: () => "pong" });

export const server = defineServer({
  name: "${name}",
  version: "1.0.0",
  description: "${description}",
  features: [ping],
});
`;
  const catalog = 'import { catalog } from "../addons/catalog/mod.ts";\n';
  const shelved = source("issues", "Old.").replace("[ping]", "[catalog({ features: [ping] })]");
  project.write("src/mcp/server.ts", catalog + shelved);
  const { stderr } = await project.task("setup", "--name", "acme", "--addons", "none");
  assert.equal(
    stderr,
    "error: src/mcp/server.ts imports src/addons/catalog/mod.ts, so keep that.\n",
  );

  project.write("src/mcp/server.ts", source("issues", "Old."));
  assert.deepEqual(await setUp(project, "--description", "New.", "--examples", "none"), ["ping()"]);
  assert.equal(project.read("src/mcp/server.ts"), source("acme", "New."));
});
