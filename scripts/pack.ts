// Packs the kit, the shell and the add-ons, without your own server: `deno task pack [FILE]`.
import { cpSync, globSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { find, read, ROOT, tempFolder } from "./project.ts";

// `deno pack` insists on a scope. Put your own here before you publish.
const NAME = "@local/deno-mcp-kit";

const { version, imports, unstable } = JSON.parse(read("deno.json"));
const output = resolve(Deno.args[0] ?? join(ROOT, "dist", `deno-mcp-kit-${version}.tgz`));

const exports: Record<string, string> = {
  ".": "./src/kit/mod.ts",
  "./app": "./src/app/mod.ts",
  "./testing": "./src/kit/testing.ts",
};
for (const path of find("src/addons/*/mod.ts")) {
  exports[`./${basename(dirname(path))}`] = `./${path}`;
}

// `deno pack` takes every file beside its config, so it is given a folder with only what belongs.
const cwd = tempFolder("mcp-pack-");
for (const path of find("src/kit", "src/app", "src/addons", "README.md", "LICENSE", "deno.lock")) {
  cpSync(join(ROOT, path), join(cwd, path), { recursive: true });
}
globSync(join(cwd, "src/**/*.ts")).forEach(protectTextImports);
const publish = { exclude: ["deno.lock"] };
const config = { name: NAME, version, exports, imports, unstable, publish };
Deno.writeTextFileSync(join(cwd, "deno.json"), JSON.stringify(config));
Deno.mkdirSync(dirname(output), { recursive: true });
const args = ["pack", "--no-source-maps", "--output", output];
const { code, stderr } = new Deno.Command(Deno.execPath(), { args, cwd }).outputSync();
// On success, it only lists the private modules, for which it makes no types.
console.log(code === 0 ? output : new TextDecoder().decode(stderr));
Deno.exitCode = code;

/** `deno pack` makes `.js` of each `.ts` in an import, even of one that is wanted as text. */
function protectTextImports(file: string): void {
  const code = Deno.readTextFileSync(file).replace(
    /"(\.[^"]+\.ts)"(?= with \{\s*type: "text")/g,
    (_, path) => {
      cpSync(join(dirname(file), path), join(dirname(file), `${path}.txt`));
      return `"${path}.txt"`;
    },
  );
  Deno.writeTextFileSync(file, code);
}
