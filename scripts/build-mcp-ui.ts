/** Builds each `mcp-ui/NAME/` into `static/mcp-ui/NAME.html`. `--check` fails if one is stale. */
import { join } from "node:path";
import { bundlePage, readAsSaved } from "./bundle-page.ts";
import { deno, fail, find, ROOT, write } from "./project.ts";

const pages = new Map<string, string>();
for (const source of find("mcp-ui/*/index.html")) {
  pages.set(`static/mcp-ui/${source.split("/")[1]}.html`, await bundlePage(source));
}
const built = find("static/mcp-ui/*.html");
const orphans = built.filter((path) => !pages.has(path));
const stale = [...pages].filter(([path, html]) =>
  !built.includes(path) || readAsSaved(path) !== html
);

if (Deno.args.includes("--check")) {
  const paths = [...stale.map(([path]) => path), ...orphans];
  if (paths.length > 0) fail(`Out of date: ${paths.join(", ")}. Run: deno task build:mcp-ui`);
  // Apart from the server's code, which must not see the browser's globals.
  await deno("check", "-q", "mcp-ui/");
} else {
  for (const [path, html] of stale) write(path, html);
  for (const path of orphans) Deno.removeSync(join(ROOT, path));
  console.log(`Pages: ${pages.size}. Rebuilt: ${stale.length}. Removed: ${orphans.length}.`);
}
