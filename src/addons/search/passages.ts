import { parse } from "yaml";
import { isObject, type JsonObject } from "../../kit/mod.ts";

const MAX_CHARS = 1200;
/** A line, or as much of a long one as fits, up to a space if there is one. */
const PIECES = new RegExp(`.{0,${MAX_CHARS - 1}}\\s|.{1,${MAX_CHARS}}`, "gsu");

/** A piece of a file that is short enough to quote. */
export interface Passage {
  /** The file's title, and the headings above the passage. */
  title: string;
  /** The heading's anchor, as GitHub makes it, with its `#`. */
  anchor: string;
  text: string;
}

/** Splits Markdown at its headings, and long sections between lines. */
export function splitMarkdown(
  source: string,
  fileName: string,
): { metadata: JsonObject; passages: Passage[] } {
  const [metadata, body] = splitFrontMatter(source.replace(/\r\n?/g, "\n"));
  const passages: Passage[] = [];
  const anchors = new Map<string, number>();
  let fileTitle = typeof metadata.title === "string" ? metadata.title : undefined;
  let current: Passage = { title: fileTitle ?? fileName, anchor: "", text: "" };
  let fence: string | undefined;
  /** The headings above this line, by level. */
  const above: string[] = [];
  passages.push(current);
  // A heading with nothing under it, such as a line of a list of notes, must be found too.
  const keepHeading = (): void => {
    const isFirst = passages.at(-2)?.anchor !== current.anchor;
    if (isFirst && !current.text.trim()) current.text = above.at(-1) ?? "";
  };

  for (const line of body.split("\n")) {
    const marks = line.match(/^\s*(`{3,}(?!.*`)|~{3,})/)?.[1];
    if (!fence) fence = marks;
    else if (marks?.startsWith(fence)) fence = undefined;
    const [, level, words] = !fence && line.match(/^(#{1,6})[ \t]+(\S.{0,200})$/) || [];
    if (words) {
      if (level.length <= above.length) keepHeading();
      const heading = words.replace(/\s#+\s*$/, "").replace(/\[([^\]]*)\]\([^)]*\)/g, "$1").trim();
      fileTitle ??= heading;
      above.length = level.length - 1;
      above.push(heading);
      const title = [...new Set([fileTitle, ...above].filter(Boolean))].join(": ");
      passages.push(current = { title, anchor: anchorOf(heading, anchors), text: "" });
      continue;
    }
    for (const piece of `${line}\n`.match(PIECES) ?? []) {
      if (current.text.length + piece.length > MAX_CHARS) {
        passages.push(current = { ...current, text: "" });
      }
      current.text += piece;
    }
  }
  keepHeading();
  const trimmed = passages.map((passage) => ({ ...passage, text: passage.text.trim() }));
  return { metadata, passages: trimmed.filter(({ text }) => text) };
}

function splitFrontMatter(text: string): [JsonObject, string] {
  const [block, yaml] = text.match(/^---\n(.*?)\n---(?:\n|$)/s) ?? [];
  try {
    const metadata = block && parse(yaml, { logLevel: "error" });
    if (isObject(metadata)) return [metadata, text.slice(block!.length)];
  } catch {
    // It is text between two rules.
  }
  return [{}, text];
}

function anchorOf(heading: string, used: Map<string, number>): string {
  const slug = heading.toLowerCase().replace(/[^\p{L}\p{N}_ -]/gu, "").replaceAll(" ", "-");
  const count = used.get(slug) ?? 0;
  used.set(slug, count + 1);
  return count > 0 ? `#${slug}-${count}` : `#${slug}`;
}
