// Takes what was removed out of the files that stay.
import { dirname, join } from "node:path/posix";
import { codeBlocks } from "../code-blocks.ts";
import { find, read, SERVER, write } from "../project.ts";
import { importsIn } from "./parts.ts";

type IsRemoved = (path: string) => boolean;

const IMPORT = /^import \{([^}]*)\} from "[^"]+";\n/gm;

/** The new server.ts. As `deno fmt` lays it out, an entry starts a line, and goes on indented. */
export function tidiedServer(name: string, description: string, isRemoved: IsRemoved): string {
  let text = read(SERVER).replaceAll("\r\n", "\n");
  const namesIn = (list: string): string[] => list.match(/\w+/g) ?? [];
  for (const [statement, list] of text.matchAll(IMPORT)) {
    if (!importsIn(statement, SERVER).some(isRemoved)) continue;
    for (const id of namesIn(list)) {
      const entry = `^( +)(await )?${id}\\b(?!:).*\\n(\\1[ })\\]].*\\n)*`;
      // One add-on may be an option of another: `storedTools({ sandbox: sandbox() })`.
      const option = `\\w+: ${id}\\(\\),?`;
      text = text.replace(new RegExp(`${entry}|${option}`, "gm"), "");
    }
  }
  const body = text.replace(IMPORT, "").replace(/".*?"/g, "");
  const isUsed = (id: string): boolean => new RegExp(`\\b${id}\\b`).test(body);
  text = text.replace(IMPORT, (statement, list) => namesIn(list).some(isUsed) ? statement : "");
  for (const [key, value] of Object.entries({ name, description })) {
    // Only up to the list of features, which have names and descriptions of their own.
    const field = new RegExp(`(?<=defineServer\\([^[]*\\b${key}:\\s+)"(\\\\.|[^"\\\\])*"`);
    text = text.replace(field, () => JSON.stringify(value));
  }
  return text;
}

/** Unlinks removed pages, and marks the code that imports a removed add-on as a fragment. */
export function tidyPage(page: string, isRemoved: IsRemoved): void {
  const lines = read(page).split("\n");
  for (const { code, line, path } of codeBlocks(read(page))) {
    if (!importsIn(code, path).some(isRemoved)) continue;
    lines[line - 2] = lines[line - 2].replace(/```\w+/, "```ts ignore");
  }
  const text = lines.filter((line) => !line.startsWith("| `deno task setup`")).join("\n");
  const unlink = (link: string, words: string, to: string): string =>
    isRemoved(join(dirname(page), to)) ? words : link;
  write(page, text.replace(/\[([^\]]+)\]\(([^)#]+)[^)]*\)/g, unlink));
}

/** Drops the setup task, and each dependency that only removed files had. */
export function tidyManifest(removedFiles: string[], keptFiles: string[]): void {
  const codeOf = (paths: string[]): string =>
    paths.filter((path) => /\.(ts|js|md)$/.test(path)).map(read).join("\n");
  const [removed, kept] = [codeOf(removedFiles), codeOf(keptFiles)];
  const names = (code: string, name: string): boolean =>
    code.includes(`"${name}"`) || code.includes(`"${name}/`);
  const isUnused = (name: string): boolean => names(removed, name) && !names(kept, name);
  // By line, to keep the file's layout. A comma may then be left before a closing brace.
  const lines = read("deno.json").split("\n").filter((line) => {
    const [, key, value] = line.match(/"(.+?)": "(.*)"/) ?? [];
    return key !== "setup" && !(value?.startsWith("npm:") && isUnused(key));
  });
  write("deno.json", lines.join("\n").replace(/,(?=\s*\n *\})/g, ""));
}

export function writeReadme(name: string, description: string): void {
  const pages = find("docs/*.md").map((page) =>
    `- [${read(page).match(/^# (.*)/m)?.[1] ?? page}](${page})`
  );
  const commands = [
    "deno task dev                     # serves http://localhost:3001/mcp, and reloads on save",
    "deno task connect claude-desktop  # or claude-code, cursor, vscode",
    "deno task new tool NAME",
    "deno task check",
    "deno task test",
  ];
  const parts = [`# ${name}`, description, `\`\`\`sh\n${commands.join("\n")}\n\`\`\``, "## Manual"];
  write("README.md", `${[...parts, pages.join("\n")].join("\n\n")}\n`);
}
