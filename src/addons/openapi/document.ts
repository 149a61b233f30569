import { isUtf8 } from "node:buffer";
import {
  isObject,
  type JsonObject,
  messageOf,
  preview,
  PROJECT_URL,
  SetupError,
} from "../../kit/mod.ts";

const MAX_FILES = 5000;
const DOWNLOAD_MS = 30_000;
/** Where the other files of a description are put, so that every reference is a local one. */
const FILES = "x-files";
const OUTSIDE_REFERENCE = /\$ref["']?\s*:\s*["']?[^#"'\s]/;

/** An OpenAPI 3 document, and where it came from. */
export interface Loaded {
  document: JsonObject;
  url?: URL;
}

/** Reads a description from a path, a URL or an object, and upgrades Swagger 2. */
export async function loadDocument(spec: string | URL | object): Promise<Loaded> {
  const url = await locate(spec);
  const label = `The API description${url ? ` ${url.host}${decodeURI(url.pathname)}` : ""}`;
  let document: unknown;
  try {
    document = url ? await readWithParts(url) : spec;
    if (isObject(document) && /^2(\.0)?$/.test(String(document.swagger))) {
      document = (await import("./swagger.ts")).upgrade(document, url);
    }
  } catch (error) {
    throw new SetupError(`${label} could not be read: ${messageOf(error).split("\n")[0]}`);
  }
  if (isObject(document) && /^3\b/.test(String(document.openapi))) return { document, url };
  throw new SetupError(`${label} has no "openapi": "3.x" or "swagger": "2.0" at its top.`);
}

/** What a `$ref` points at. */
export function target(document: JsonObject, ref: string): unknown {
  if (!ref.startsWith("#/")) throw new Error(`the reference ${preview(ref)} cannot be followed`);
  let node: unknown = document;
  for (const part of ref.slice(2).split("/")) {
    const key = decodeURIComponent(part).replaceAll("~1", "/").replaceAll("~0", "~");
    node = Object.hasOwn(Object(node), key) ? Object(node)[key] : undefined;
    if (node instanceof Error) throw node;
  }
  if (node === undefined) throw new Error(`the reference ${preview(ref)} points at nothing`);
  return node;
}

/** The object that `node` is, or that its references lead to. Anything else counts as empty. */
export function resolve(document: JsonObject, node: unknown): JsonObject {
  const seen = new Set<string>();
  while (isObject(node) && typeof node.$ref === "string") {
    const { $ref, ...beside } = node;
    if (seen.has($ref)) throw new Error(`the reference ${preview($ref)} only leads to itself`);
    seen.add($ref);
    node = { ...objectOf(target(document, $ref)), ...beside };
  }
  return objectOf(node);
}

/** As `resolve`, but also through a list of one schema, or of one and null. */
export function unwrap(document: JsonObject, node: unknown): JsonObject {
  const schema = resolve(document, node);
  const parts = arrayOf(schema.allOf ?? schema.anyOf ?? schema.oneOf)
    .filter((part) => objectOf(part).type !== "null");
  return parts.length === 1 ? { ...resolve(document, parts[0]), ...schema } : schema;
}

export function objectOf(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

export function arrayOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** Hosts start a server in any folder, so a relative path is taken from the project's. */
async function locate(spec: string | URL | object): Promise<URL | undefined> {
  if (spec instanceof URL) return spec;
  if (typeof spec !== "string") return undefined;
  if (/^(https?|file):/i.test(spec)) return new URL(spec);
  const [path, url] = await Promise.all([import("node:path"), import("node:url")]);
  return url.pathToFileURL(path.resolve(url.fileURLToPath(PROJECT_URL), spec));
}

/** Reads a document and the files that it refers to, if they are from the same place. */
async function readWithParts(root: URL): Promise<unknown> {
  const text = await readText(root);
  const document = await parse(text);
  if (!isObject(document) || !OUTSIDE_REFERENCE.test(text)) return document;

  const pointers = new Map([[root.href, "#"]]);
  const waiting: URL[] = [];
  const relink = (node: unknown, base: URL, seen = new Set<unknown>()): unknown => {
    // YAML's aliases put one node in several places.
    if (typeof node !== "object" || node === null || seen.has(node)) return node;
    seen.add(node);
    for (const inner of Object.values(node)) relink(inner, base, seen);
    if (!isObject(node) || typeof node.$ref !== "string") return node;
    const [path, fragment = ""] = node.$ref.split("#");
    const url = URL.parse(path, base);
    if (url?.protocol !== root.protocol || url.host !== root.host) return node;
    if (!pointers.has(url.href)) pointers.set(url.href, `#/${FILES}/${waiting.push(url) - 1}`);
    node.$ref = pointers.get(url.href) + fragment;
    return node;
  };
  relink(document, root);
  const files: unknown[] = document[FILES] = [];
  for (const url of waiting) {
    if (files.length === MAX_FILES) throw new Error(`it has more than ${MAX_FILES} files`);
    // A missing file fails only the operations that need it.
    const unreadable = (error: unknown): Error =>
      new Error(`${url.pathname} could not be read: ${messageOf(error)}`);
    files.push(await readText(url).then(parse).then((part) => relink(part, url), unreadable));
  }
  return document;
}

async function readText(url: URL): Promise<string> {
  if (url.protocol === "file:") {
    const bytes = await Deno.readFile(url);
    if (isUtf8(bytes)) return new TextDecoder().decode(bytes);
    throw new Error("it is not saved as UTF-8");
  }
  const response = await fetch(url, { signal: AbortSignal.timeout(DOWNLOAD_MS) });
  const text = await response.text();
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  return text;
}

async function parse(text: string): Promise<unknown> {
  if (/^\s*\{/.test(text)) return JSON.parse(text);
  const yaml = await import("yaml");
  return yaml.parse(text, { merge: true, maxAliasCount: 10_000, logLevel: "error" });
}
