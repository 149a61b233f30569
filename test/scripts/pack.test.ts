import assert from "node:assert/strict";
import { existsSync, globSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { openClient } from "../support/clients.ts";
import { ROOT, tempDir } from "../support/process.ts";
import { findProgram, testWith } from "../support/programs.ts";
import { deno, exec, writeFiles } from "../support/project.ts";

const tar = findProgram("tar");
const MANUAL = Deno.readTextFileSync(join(ROOT, "docs/deploying.md"));
/** The files are the manual's own, so that its instructions are what is tested. */
const blockWith = (text) =>
  [...MANUAL.matchAll(/^```.+\n([^]*?)^```/gm)].find(([, code]) => code.includes(text))[1];

testWith("tar", tar, "a server in an empty folder, on the packed package", async (t) => {
  using dir = tempDir();
  const cwd = dir.path;
  await deno(ROOT, "task", "-q", "pack", join(cwd, "kit.tgz"));
  await exec(tar, ["-xzf", "kit.tgz"], { cwd });
  const main = blockWith("await serve(");
  writeFiles(cwd, { "deno.json": blockWith('"links"'), "main.ts": main });
  const { name, exports } = JSON.parse(Deno.readTextFileSync(join(cwd, "package/package.json")));

  await t.step("has types for every export, and they catch a mistake", async () => {
    const all = Object.keys(exports).map((path, n) =>
      `export * as m${n} from "${name}${path.slice(1)}";`
    );
    writeFiles(cwd, { "all.ts": all.join("\n"), "wrong.ts": main.replace("a + b", "a.trim()") });
    await deno(cwd, "check", "main.ts", "all.ts");
    await deno(cwd, "run", "-A", "all.ts");
    await assert.rejects(deno(cwd, "check", "wrong.ts"), /'trim' does not exist on type 'number'/);
    assert.ok(!existsSync(join(cwd, "package/src/mcp")));
  });

  await t.step("serves a real client", async () => {
    const stdio = {
      command: Deno.execPath(),
      args: ["task", "-q", "start"],
      cwd,
      env: Deno.env.toObject(),
    };
    await using mcp = await openClient({ era: "2025", stdio });
    assert.equal((await mcp.call("add", { a: 2, b: 3 })).text, "5");
  });

  await t.step("has every file that it imports as text", () => {
    for (const file of globSync(join(cwd, "package/**/*.js"))) {
      for (const [, path] of Deno.readTextFileSync(file).matchAll(/"(\.[^"]+)" with \{/g)) {
        assert.ok(existsSync(join(dirname(file), path)), `${file} imports ${path}`);
      }
    }
  });

  await t.step("finds the project's files, not its own", async () => {
    const script = `import { PROJECT_URL } from "${name}"; console.log(PROJECT_URL.href);`;
    assert.equal(await deno(cwd, "eval", script), `${pathToFileURL(Deno.realPathSync(cwd))}/`);
  });

  if (!exports["./sandbox"]) return;
  await t.step("runs the sandbox's worker, through the testing helper", async () => {
    const script = `
      import { tool } from "${name}";
      import { sandbox } from "${name}/sandbox";
      import { connect } from "${name}/testing";
      const box = sandbox();
      const job = { code: "console.log(6 * 7)", language: "typescript", timeoutMs: 20000 };
      const run = async (_, ctx) => (await box.run(job, ctx)).stdout;
      await using mcp = await connect([tool({ name: "run", description: "r", access: "open", run })]);
      console.log((await mcp.call("run")).text, mcp.log.length ? mcp.log : "");`;
    writeFiles(cwd, { "box.ts": script });
    assert.equal(await deno(cwd, "run", "-P=server", "box.ts"), "42");
  });
});
