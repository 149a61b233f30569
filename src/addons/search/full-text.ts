import MiniSearch from "minisearch";
import { isUtf8 } from "node:buffer";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { stemmer } from "stemmer";
import { isObject, type JsonObject, ToolError } from "../../kit/mod.ts";
import type { SearchAnswer, SearchRequest } from "./binding.ts";
import { type Passage, splitMarkdown } from "./passages.ts";

const MAX_SOURCES = 5;
const MAX_BYTES = 32 * 1024 * 1024;
const QUESTION_WORDS =
  /^(an?|and|are|can|do|does|for|how|i|in|is|it|my|of|on|or|the|to|what|when|where|which|why)$/;
/** Words, but one character at a time in the scripts that have no spaces. */
const WORDS =
  /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}]|[[\p{L}\p{N}]--[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}]]+/gv;

interface Entry extends Passage {
  path: string;
  url: string;
  metadata: JsonObject;
}

/** Reads a folder once, and gives the function that searches it. */
export async function indexFolder(
  folder: string | URL,
  baseUrl: string,
): Promise<(request: SearchRequest) => SearchAnswer> {
  const root = folder instanceof URL ? fileURLToPath(folder) : folder;
  const entries = await readEntries(root, baseUrl).catch((error) => {
    // The error's own text has a path on this machine, which is not for callers.
    if (!(error instanceof Deno.errors.NotFound)) throw error;
    throw new ToolError("The folder to search could not be read: it does not exist.");
  });
  const index = new MiniSearch({
    fields: ["title", "text"],
    tokenize: (text) =>
      text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().match(WORDS) ?? [],
    processTerm: (word) => QUESTION_WORDS.test(word) ? null : stemmer(word),
    searchOptions: { boost: { title: 2 } },
  });
  // In turns, so that other calls are served meanwhile.
  await index.addAllAsync(entries.map((entry, id) => ({ ...entry, id })), { chunkSize: 200 });

  return (request) => {
    const isWanted = filterOf(request);
    const found = index.search(request.query, { filter: ({ id }) => isWanted(entries[id]) });
    const sources = found.slice(0, MAX_SOURCES).map(({ id }) => {
      const { url, anchor, title, text } = entries[id];
      return { url: url + anchor, title, excerpt: text };
    });
    return { answer: sources[0]?.excerpt ?? "Nothing matches. Try other words.", sources };
  };
}

async function readEntries(root: string, baseUrl: string): Promise<Entry[]> {
  const entries: Entry[] = [];
  let bytes = 0;
  const folders = [""];
  for (const folder of folders) {
    const items = await Array.fromAsync(Deno.readDir(join(root, folder)));
    // Links are neither files nor folders here, so none leads out of the root.
    for (const { name, isFile, isDirectory } of items.sort((a, b) => a.name < b.name ? -1 : 1)) {
      const path = folder + name;
      if (name.startsWith(".") || name === "node_modules") continue;
      if (isDirectory) folders.push(`${path}/`);
      if (!isFile || !/\.(md|mdx|markdown|txt)$/i.test(name)) continue;
      bytes += (await Deno.stat(join(root, path))).size;
      if (bytes > MAX_BYTES) {
        throw new ToolError(`The folder has more than ${MAX_BYTES >> 20} MiB of text to index.`);
      }
      const file = splitMarkdown(decode(await Deno.readFile(join(root, path))), name);
      const metadata = { ...file.metadata, folder, filename: name };
      const url = baseUrl + path.split("/").map(encodeURIComponent).join("/");
      for (const passage of file.passages) entries.push({ ...passage, path, url, metadata });
    }
  }
  return entries;
}

/** UTF-8, or one of the two other ways in which Windows saves text. */
function decode(bytes: Uint8Array): string {
  const other = bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "windows-1252";
  return new TextDecoder(isUtf8(bytes) ? "utf-8" : other).decode(bytes);
}

function filterOf({ metadataFilters, pathFilters = [] }: SearchRequest): (entry: Entry) => boolean {
  const folderOf = (path: string): string => `${path.trim().replace(/^\.?\/|\/$/g, "")}/`;
  const starts = pathFilters.map(folderOf);
  // A model knows the files only by the `url` of a source, so that is taken too.
  const isIn = ({ path, url, anchor }: Entry): boolean =>
    [path, url, url + anchor].map(folderOf)
      .some((one) => starts.some((start) => start === "/" || one.startsWith(start)));
  const conditions = Object.entries(metadataFilters ?? {}).map(([key, wanted]) => {
    const values = [wanted].flat();
    if (!values.some(isObject)) return { key, values: new Set(values.map(String)) };
    throw new ToolError("Each of metadataFilters must be a value, or a list of values.");
  });
  return (entry) =>
    (pathFilters.length === 0 || isIn(entry)) &&
    conditions.every(({ key, values }) =>
      Object.hasOwn(entry.metadata, key) &&
      [entry.metadata[key]].flat().some((one) => values.has(String(one)))
    );
}
