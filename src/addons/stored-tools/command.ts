import { type Document, isMap, isScalar, isSeq, parseAllDocuments } from "yaml";
import { messageOf, SetupError, type SourceContext } from "../../kit/mod.ts";
import type { StoredToolsOptions } from "./options.ts";
import { type Stored, Table } from "./table.ts";

const USAGE = "Use: tools add FILE (- for standard input), tools list [--json], tools remove NAME.";

/** `main.ts tools ...` */
export async function run(
  [action, ...args]: string[],
  options: StoredToolsOptions,
  ctx: SourceContext,
): Promise<string> {
  const table = new Table(options, ctx);
  if (action === "add" && args.length > 0) {
    const added = await table.add((await Promise.all(args.map(readRows))).flat());
    return added.map(({ name, isNew }) => `${isNew ? "Added" : "Replaced"} ${name}`).join("\n");
  }
  if (action === "remove" && args.length > 0) {
    await table.remove(args);
    return args.map((name) => `Removed ${name}`).join("\n");
  }
  if (action === "list" && args.every((arg) => arg === "--json")) {
    const rows = await table.serve();
    if (args.length > 0) return JSON.stringify(rows.map(({ value }) => value), null, 2);
    return rows.map(lineOf).join("\n") || "There are no stored tools.";
  }
  throw new SetupError(USAGE);
}

/** One row or a list of rows, in JSON or YAML. */
async function readRows(path: string): Promise<unknown[]> {
  const source = path === "-" ? "Standard input" : path;
  const bytes = await readBytes(path);
  let rows: unknown[];
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    rows = parseAllDocuments(text).flatMap(rowsIn);
  } catch (error) {
    // The lines after the first quote the file, which may hold a secret by mistake.
    const cause = messageOf(error).split("\n")[0].replace(/:$/, "");
    throw new SetupError(`${source} cannot be read as JSON or YAML in UTF-8: ${cause}`);
  }
  if (rows.length === 0) throw new SetupError(`${source} holds no row.`);
  return rows;
}

function rowsIn(document: Document): unknown[] {
  const { errors, contents } = document;
  if (errors.length > 0) throw errors[0];
  const rows = (isSeq(contents) ? contents.items : [contents]).filter(isMap);
  // These are sent as text. Read as numbers, 1.10 and 01234 would go out as 1.1 and 1234.
  const maps = rows.flatMap((row) => [row.get("query"), row.get("headers")]).filter(isMap);
  for (const { value } of maps.flatMap(({ items }) => items)) {
    if (isScalar(value) && typeof value.value === "number") value.value = value.source;
  }
  return [document.toJS() ?? []].flat();
}

async function readBytes(path: string): Promise<Uint8Array> {
  try {
    return await (path === "-" ? new Response(Deno.stdin.readable).bytes() : Deno.readFile(path));
  } catch (error) {
    throw new SetupError(
      error instanceof Deno.errors.NotCapable
        ? `The server has no permission to read ${path}. Pipe it in: tools add - < FILE`
        : `${path} cannot be read: ${messageOf(error)}`,
    );
  }
}

function lineOf({ name, value, problem }: Stored): string {
  const { kind, access, description } = Object(value);
  const cells = problem ? [name, "not served", problem] : [name, kind, access, description];
  return cells.map((cell) => String(cell).replace(/[\s\p{Cc}]+/gu, " ").trim()).join("\t");
}
