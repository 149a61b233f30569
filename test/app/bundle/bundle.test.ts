import assert from "node:assert/strict";
import { basename, join } from "node:path";
import { openClient } from "../../support/clients.ts";
import { tempDir } from "../../support/process.ts";
import { findProgram, testWith } from "../../support/programs.ts";
import {
  copyFromRoot,
  deno,
  exec,
  installBundle,
  mcpb,
  writeFiles,
} from "../../support/project.ts";

const git = findProgram("git");
const MAIN = Deno.readTextFileSync(new URL("notes-server.ts", import.meta.url))
  .replaceAll("../../../", "./");

function makeProject(project) {
  copyFromRoot(project, ["deno.json", "deno.lock", "src/app", "src/kit", "static"]);
  writeFiles(project, { "main.ts": MAIN, "data/words.txt": "included" });
}

testWith("git", git, "a bundle, installed as a host would", async (t) => {
  using dir = tempDir();
  const [project, home] = [join(dir.path, "project"), join(dir.path, "home")];
  makeProject(project);
  const privateFiles = [".env", ".data/x", "key.pem", "test/a.ts", "src/.env", "src/a.test.ts"];
  writeFiles(project, Object.fromEntries(privateFiles.map((path) => [path, "API_KEY=private"])));
  const build = (...args) => deno(project, "task", "-q", "bundle", ...args);
  const first = await installBundle(await build("--uncompressed", "--include", "data"), home);
  const settingsOf = async (mcp) => JSON.parse((await mcp.call("settings")).text);
  let draft;

  await t.step("passes mcpb validate, and describes the tools and the settings", async () => {
    const manifest = join(first.folder, "manifest.json");
    assert.match(await mcpb("validate", manifest), /passes/);
    const { tools, user_config: fields } = first.manifest;
    assert.deepEqual(tools[0], { name: "count", description: "count" });
    const field = (type, title, more) => ({ type, title, required: false, ...more });
    const shown = Object.values(fields).map(({ description: _, ...rest }) => rest);
    assert.deepEqual(shown, [
      field("directory", "Repo dir", { multiple: false }),
      field("directory", "Extra dirs", { multiple: true }),
      field("directory", "Drafts dir", { multiple: false }),
      field("string", "Api key", { sensitive: true }),
      field("number", "Page size", { default: 20 }),
    ]);
  });

  await t.step("holds nothing private, and no package of the tests", () => {
    assert.deepEqual(first.files.filter((path) => privateFiles.includes(path)), []);
    assert.deepEqual(first.files.filter((path) => path.includes("playwright")), []);
    assert.ok(first.files.includes("node_modules/deno/LICENSE"));
  });

  await t.step("serves with every setting left empty, and reaches only its own files", async () => {
    await using mcp = await openClient({ era: "2025", stdio: await first.launch() });
    assert.equal((await mcp.call("count")).text, "1");
    const [repo, extras, drafts, ...rest] = await settingsOf(mcp);
    assert.deepEqual([repo, extras, ...rest], [null, [], "built-in-key", 20]);
    draft = join(drafts, "one.txt");
    assert.equal((await mcp.call("write", { path: draft })).text, "written");
    assert.equal((await mcp.call("read", { path: "data/words.txt" })).text, "included");
    assert.ok((await mcp.call("read", { path: join(project, "key.pem") })).isError);
    assert.ok((await mcp.call("write", { path: "main.ts" })).isError);
  });

  const config = JSON.parse(Deno.readTextFileSync(join(project, "deno.json")));
  config.permissions.server.run = ["git"];
  writeFiles(project, {
    "deno.json": JSON.stringify(config),
    "main.ts": MAIN.replace("1.0.0", "1.1.0"),
  });
  const file = await build("--uncompressed");
  const second = await installBundle(file, home);

  await t.step("keeps its data through an upgrade", async () => {
    assert.match(basename(file), /^notes-1\.1\.0-\w+-\w+\.mcpb$/);
    await using mcp = await openClient({ era: "2026", stdio: await second.launch() });
    assert.equal((await mcp.call("count")).text, "2");
    assert.equal((await mcp.call("read", { path: draft })).text, "x");
  });

  await t.step("reads the folders that the user chose, and runs git in one", async () => {
    const [repo, a, b] = ["My Repo", "a", "b=c"].map((name) => join(home, name));
    writeFiles(home, { "My Repo/note.txt": "hello", "b=c/note.txt": "more", "bin/.keep": "" });
    await Deno.symlink(git, join(home, "bin", "git"));
    await exec(git, ["init", repo]);
    const author = ["-c", "user.name=A", "-c", "user.email=a@example.com"];
    await exec(git, [...author, "commit", "--allow-empty", "-m", "First"], { cwd: repo });
    const stdio = await second.launch({ repo_dir: repo, extra_dirs: [a, b], page_size: 5 });
    await using mcp = await openClient({ era: "2025", stdio });
    const settings = await settingsOf(mcp);
    assert.deepEqual([settings[0], settings[1], settings[4]], [repo, [a, b], 5]);
    assert.equal((await mcp.call("read", { path: join(repo, "note.txt") })).text, "hello");
    assert.equal((await mcp.call("read", { path: join(b, "note.txt") })).text, "more");
    assert.ok((await mcp.call("write", { path: join(repo, "note.txt") })).isError);
    assert.equal((await mcp.call("git-log")).text, "First");
  });

  await t.step("refuses a folder that Deno would read as two", async () => {
    const { command, args, env } = await second.launch({ repo_dir: join(home, "Smith, J") });
    await assert.rejects(
      exec(command, args, { env, clearEnv: true }),
      /Smith, J, as it has a comma/,
    );
  });
});

Deno.test("the bundle command names what is wrong", async () => {
  using dir = tempDir();
  makeProject(dir.path);
  const refuses = (args, message) =>
    assert.rejects(deno(dir.path, "task", "-q", "bundle", ...args), message);
  await refuses(["amiga"], /"amiga" is not one of: darwin-arm64/);
  await refuses(["--include", "../other"], /outside the project/);
  await refuses(["--include", "nothing"], /There is no nothing/);
  await Deno.symlink(join(dir.path, "data/words.txt"), join(dir.path, "static/words.txt"));
  await refuses([], /static\/words.txt is a link/);
  writeFiles(dir.path, { "static/dxt-manifest.json": "\uFEFF{}" });
  await refuses([], /dxt-manifest.json must be JSON such as .* It names no author/);
});
