import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { ROOT } from "./project.ts";

/** A TypeScript block of a page. One that is marked `ts ignore` is a fragment, and is left out. */
export interface CodeBlock {
  code: string;
  /** The line of the page on which the code starts. */
  line: number;
  /** Where the code would stand: what its first comment says, or else among the tools. */
  path: string;
}

export function codeBlocks(markdown: string): CodeBlock[] {
  return [...markdown.matchAll(/^ *```(?:ts|typescript)\r?\n(.*?)^ *```/gms)].map((match) => ({
    code: match[1],
    line: markdown.slice(0, match.index).split("\n").length + 1,
    path: match[1].match(/^\s*\/\/ ([\w./-]+\.ts)\b/)?.[1] ?? "src/mcp/tools/example.ts",
  }));
}

/**
 * Writes a page's blocks to `folder` as modules, with the page's line numbers. A relative import
 * leads to the block that stands at that path, or else into the project.
 */
export function writeModules(blocks: CodeBlock[], folder: string): string[] {
  const fileOf = ({ line }: CodeBlock): string => join(folder, `line-${line}.ts`);
  Deno.mkdirSync(folder, { recursive: true });
  return blocks.map((block) => {
    const code = block.code.replace(/(?<=\b(?:from |import[ (])")\.[^"]+/g, (specifier) => {
      const path = join(ROOT, dirname(block.path), specifier);
      const other = blocks.find((other) => join(ROOT, other.path) === path);
      return pathToFileURL(other ? fileOf(other) : path).href;
    });
    Deno.writeTextFileSync(fileOf(block), `${"\n".repeat(block.line - 1)}${code}export {};\n`);
    return fileOf(block);
  });
}
