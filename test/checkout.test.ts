import assert from "node:assert/strict";
import { join } from "node:path";
import { tempDir } from "./support/process.ts";
import { findProgram, testWith } from "./support/programs.ts";
import { copyFromRoot, exec } from "./support/project.ts";

testWith("git", findProgram("git"), "a checkout on Windows keeps LF line ends", async () => {
  using dir = tempDir();
  const git = (...args) => exec("git", ["-c", "core.autocrlf=true", ...args], { cwd: dir.path });
  copyFromRoot(dir.path, [".gitattributes", "main.ts"]);
  await git("init");
  await git("add", ".");
  await git("checkout-index", "--prefix=copy/", "main.ts");
  assert.doesNotMatch(Deno.readTextFileSync(join(dir.path, "copy/main.ts")), /\r/);
});
