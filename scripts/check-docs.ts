// Type-checks the TypeScript blocks of the given pages, or of every page.
import { join, resolve } from "node:path";
import { codeBlocks, writeModules } from "./code-blocks.ts";
import { deno, find, ROOT, tempFolder } from "./project.ts";

const folder = tempFolder("docs-");
const pages = Deno.args.length > 0 ? Deno.args : find("*.md", "docs/**/*.md");
const modules = pages.flatMap((page) =>
  writeModules(codeBlocks(Deno.readTextFileSync(resolve(ROOT, page))), join(folder, page))
);
if (modules.length > 0) await deno("check", "-q", "--config", "deno.json", ...modules);
console.log(`Checked ${modules.length} code blocks`);
