// Makes this clone yours. It runs once, and then removes itself.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { messageOf } from "../src/kit/errors.ts";
import { deno, fail, find, read, ROOT, SERVER, write } from "./project.ts";
import { tidiedServer, tidyManifest, tidyPage, writeReadme } from "./setup/edits.ts";
import { addons, examples, filesOf, importsIn, needsOf, ownFiles, TOUR } from "./setup/parts.ts";

const TEMPLATE = "deno-mcp-kit";
const USAGE =
  `Use: deno task setup --name NAME [--description TEXT] [--examples LIST] [--addons LIST]
A LIST is what to keep: all (the default), none, or names with commas. At a terminal, it asks.
Examples: ${[...examples.keys()].join(", ")}
Add-ons: ${addons.join(", ")}`;

function readFlags(): Record<string, string | boolean | undefined> {
  const text = { type: "string" } as const;
  const help = { type: "boolean", short: "h" } as const;
  const options = { name: text, description: text, examples: text, addons: text, help };
  try {
    return parseArgs({ args: Deno.args.filter((arg) => arg !== "--"), options }).values;
  } catch (error) {
    fail(`${messageOf(error)}\n${USAGE}`);
  }
}

/** A flag's value, or else the user's answer, or else the default. */
function answer(flag: string, question: string, fallback = ""): string {
  if (flag in flags || !Deno.stdin.isTerminal()) return String(flags[flag] ?? fallback).trim();
  const typed = prompt(`${question}${fallback && ` [${fallback}]`}:`) ??
    fail("Nothing was changed.");
  return typed.trim() || fallback;
}

function choose(list: string, all: string[]): string[] {
  if (list === "all") return all;
  const names = list === "none" ? [] : list.split(/[\s,]+/).filter(Boolean);
  const unknown = names.find((name) => !all.includes(name));
  return unknown ? fail(`There is no "${unknown}" to keep. Choose from: ${all.join(", ")}`) : names;
}

/** Every file of the project, but for history, data and what is built or installed. */
function allFiles(folder = ""): string[] {
  return [...Deno.readDirSync(join(ROOT, folder))].flatMap(({ name, isDirectory, isFile }) => {
    if (/^(\.git|\.data|\.env|\.coverage|dist|node_modules)$/.test(name)) return [];
    return isDirectory ? allFiles(`${folder}${name}/`) : isFile ? folder + name : [];
  });
}

const flags = readFlags();
if (flags.help) {
  console.log(USAGE);
  Deno.exit();
}
const name = answer("name", "The server's name");
// It becomes a package's name, and hosts put it before each tool's, which has 64 characters in all.
if (!/^[a-z][a-z\d_-]{0,31}$/.test(name)) {
  fail(`The name takes up to 32 small letters, digits, "-" or "_", as in my-server.\n${USAGE}`);
}
const description = answer("description", "What it does", "An MCP server.");
const toKeep = (what: string, all: string[]): string =>
  answer(what, `Keep which ${what}? all, none, or some of: ${all.join(", ")}`, "all");
const exampleList = toKeep("examples", [...examples.keys()]);
const chosen = choose(exampleList, [...examples.keys()]);
const keptAddons = choose(toKeep("addons", addons), addons);
const keptExamples = chosen.filter((example) => {
  const missing = needsOf(example).find((addon) => !keptAddons.includes(addon));
  if (missing && exampleList !== "all") fail(`The example ${example} needs the add-on ${missing}.`);
  return !missing;
});

const removed = [
  ...filesOf(
    [...examples.keys()].filter((example) => !keptExamples.includes(example)),
    addons.filter((addon) => !keptAddons.includes(addon)),
  ),
  ...find(TOUR, "scripts/setup.ts", "scripts/setup", "test/mcp/setup.test.ts"),
];
const isRemoved = (path: string): boolean =>
  removed.some((one) => `${path}/`.startsWith(`${one}/`));
const server = tidiedServer(name, description, isRemoved);
for (const path of [...ownFiles, SERVER]) {
  const needed = importsIn(path === SERVER ? server : read(path), path).find(isRemoved);
  if (needed) fail(`${path} imports ${needed}, so keep that.`);
}
const files = allFiles();
const kept = files.filter((path) => !isRemoved(path));

// Nothing has been changed up to here. An example may hold edits, so none goes without a copy.
const backup = Deno.makeTempDirSync({ prefix: `${name}-before-setup-` });
for (const path of [...removed, SERVER, ...find("README.md")]) {
  cpSync(join(ROOT, path), join(backup, path), { recursive: true });
}
tidyManifest(files.filter(isRemoved), kept);
for (const path of new Set(removed)) Deno.removeSync(join(ROOT, path), { recursive: true });
write(SERVER, server);
for (const path of kept) {
  const text = read(path);
  if (text.includes(TEMPLATE)) write(path, text.replaceAll(TEMPLATE, name));
  if (path.endsWith(".md")) tidyPage(path, isRemoved);
}
writeReadme(name, description);
await deno("task", "-q", "env-example");
await deno("fmt", "-q");

const count = `${keptExamples.length} of ${examples.size} examples`;
console.log(
  `This is now ${name}, with ${count} and ${keptAddons.length} of ${addons.length} add-ons.
A copy of what was removed is in ${backup}
Next: deno task new tool NAME`,
);
