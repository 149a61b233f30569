import assert from "node:assert/strict";
import { join } from "node:path";
import { z } from "zod";
import { launchPermissions } from "../../src/app/launch-permissions.ts";
import { setting } from "../../src/kit/mod.ts";
import { tempDir } from "../support/process.ts";

const folder = (env, folder) => setting({ env, schema: z.string(), description: env, folder });
folder("BOOKS", true);
folder("NOTES", "write");

function flagsFor(root, server, values = {}, more = {}) {
  Deno.writeTextFileSync(join(root, "deno.json"), JSON.stringify({ permissions: { server } }));
  return launchPermissions({ root, folderOf: ({ env }) => values[env], ...more });
}

Deno.test("every form of the set becomes a flag, and the folders are added", () => {
  using dir = tempDir();
  const set = {
    read: { allow: ["."], deny: ["private"] },
    write: [".data"],
    run: ["git", "./bin/tool"],
    net: true,
    sys: false,
    env: [],
  };
  assert.deepEqual(flagsFor(dir.path, set, { BOOKS: ["/a", "/b"], NOTES: "/n" }), [
    `--allow-read=${dir.path},/a,/b,/n`,
    `--deny-read=${dir.path}/private`,
    `--allow-write=${dir.path}/.data,/n`,
    `--allow-run=git,${dir.path}/bin/tool`,
    "--allow-net",
  ]);
  assert.deepEqual(flagsFor(dir.path, { read: true }, { BOOKS: "/a" }), ["--allow-read"]);
  assert.deepEqual(flagsFor(dir.path, { all: true }, { BOOKS: "/a" }), ["--allow-all"]);
});

Deno.test("a launcher can put the set's paths elsewhere", () => {
  using dir = tempDir();
  const locate = (path) => `<data>/${path}`;
  assert.deepEqual(flagsFor(dir.path, { write: [".data"] }, { NOTES: "${notes}" }, { locate }), [
    "--allow-write=<data>/.data,${notes}",
    "--allow-read=${notes}",
  ]);
});

Deno.test("Deno grants a folder with a space in its name, and not its neighbour", () => {
  using dir = tempDir();
  const books = join(dir.path, "my books");
  const script = join(dir.path, "probe.js");
  Deno.writeTextFileSync(
    script,
    'console.log(Deno.args.map((path) => Deno.permissions.querySync({ name: "read", path }).state).join())',
  );
  const flags = flagsFor(dir.path, {}, { BOOKS: books });
  const args = ["run", "-q", "--no-config", ...flags, script, books, join(dir.path, "my")];
  const { stdout } = new Deno.Command(Deno.execPath(), { args }).outputSync();
  assert.equal(new TextDecoder().decode(stdout), "granted,prompt\n");
});

Deno.test("a comma, which would grant two other paths, is refused", () => {
  using dir = tempDir();
  assert.throws(() => flagsFor(dir.path, {}, { BOOKS: "/a,/b" }), /cannot name \/a,\/b/);
});

Deno.test("a deno.json without the set is named", () => {
  using dir = tempDir();
  assert.throws(() => flagsFor(dir.path, undefined), /deno\.json must be .*"permissions\.server"/);
});
