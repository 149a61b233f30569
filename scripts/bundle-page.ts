import { dirname, join } from "node:path";
import { deno, read } from "./project.ts";

/** A `<script>` or a stylesheet's `<link>` with a relative address. */
const LOCAL_FILE =
  /<script\b[^>]*\bsrc=["']?(?!\w+:|\/\/)(?<script>[^"'\s>]+)[^>]*>\s*<\/script>|<link\b(?=[^>]*\brel=["']?stylesheet)[^>]*\bhref=["']?(?!\w+:|\/\/)(?<style>[^"'\s>]+)[^>]*>/gi;

/** An HTML file with its scripts bundled, and those and its stylesheets inline. */
export async function bundlePage(path: string): Promise<string> {
  const html = readAsSaved(path);
  const inline = await Promise.all([...html.matchAll(LOCAL_FILE)].map(async ({ groups }) => {
    const { script, style } = groups!;
    const file = join(dirname(path), script ?? style);
    if (style) return `<style>\n${readAsSaved(file).replace(/<\/(style)/gi, "<\\/$1")}</style>`;
    const code = await deno("bundle", "-q", "--platform=browser", "--minify", file);
    // Either of these, even in a string, would change where the script element ends.
    return `<script type="module">${code.replace(/<(\/script|!--)/gi, "\\x3C$1")}</script>`;
  }));
  return html.replace(LOCAL_FILE, () => inline.shift()!);
}

/** The same text, whichever editor saved the file or checked it out. */
export function readAsSaved(path: string): string {
  return read(path).replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");
}
