import assert from "node:assert/strict";
import { dirname, join, relative, sep } from "node:path";
import { ROOT } from "./support/process.ts";

function sourcesIn(folder) {
  return [...Deno.readDirSync(folder)].flatMap(({ name, isDirectory }) =>
    isDirectory ? sourcesIn(join(folder, name)) : name.endsWith(".ts") ? [join(folder, name)] : []
  );
}

const nameOf = (path) => relative(ROOT, path).replaceAll(sep, "/");
const files = ["src", "test"].flatMap((folder) => sourcesIn(join(ROOT, folder))).concat(
  join(ROOT, "main.ts"),
).map((path) => {
  const text = Deno.readTextFileSync(path);
  const found = text.matchAll(/(?:^(?:import|export|\})[^"\n]*|\bimport\()"(\.[^"]+)"/gm);
  return {
    name: nameOf(path),
    text,
    imports: [...found].map(([, to]) => nameOf(join(dirname(path), to))),
  };
});

function allowedFrom(name) {
  const [top, area, addon] = name.split("/");
  if (name === "main.ts") return /^src\/(app\/mod\.ts|mcp\/)/;
  if (top === "test") return area === "mcp" ? /./ : /^(?!src\/mcp\/)/;
  return {
    kit: /^src\/kit\//,
    app: /^(src\/(app|kit)|static)\//,
    addons: new RegExp(`^src/(kit/mod\\.ts|addons/${addon}/)`),
    mcp: /^src\/(mcp\/|kit\/mod\.ts|addons\/[\w-]+\/mod\.ts)/,
  }[area];
}

Deno.test("imports go one way", () => {
  assert.ok(files.find(({ name }) => name === "main.ts").imports.includes("src/app/mod.ts"));
  const wrong = files.flatMap(({ name, imports }) =>
    imports.filter((to) => !allowedFrom(name).test(to)).map((to) => `${name} → ${to}`)
  );
  assert.deepEqual(wrong, []);
});

Deno.test("only the store touches a database, and the kit reads no variable and opens no port", () => {
  const using = (folder, pattern) =>
    files.filter(({ name, text }) => name.startsWith(folder) && pattern.test(text)).map((
      { name },
    ) => name);
  assert.deepEqual(
    using("src/", /Deno\.openKv\(|from "(pg|postgres)"/).filter((name) =>
      !name.startsWith("src/kit/store/")
    ),
    [],
  );
  assert.deepEqual(using("src/kit/", /Deno\.(env|args|serve|listen)\b|process\.env/), []);
});
