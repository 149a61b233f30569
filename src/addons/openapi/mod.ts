/**
 * Serves the operations of an OpenAPI description as tools. See docs/openapi.md.
 *
 * @module
 */
import {
  type Access,
  type Enabled,
  type Feature,
  type JsonObject,
  messageOf,
  preview,
  type Setting,
  SetupError,
  source,
} from "../../kit/mod.ts";
import { choicesOf, credentialsOf, type Value } from "./credentials.ts";
import { arrayOf, loadDocument, objectOf } from "./document.ts";
import { keyOf } from "./names.ts";
import { operationTool } from "./operation-tool.ts";
import {
  checkParameters,
  type Entry,
  type Filter,
  listOperations,
  matching,
  type Operation,
  type Skipped,
} from "./operations.ts";
import { type Api, planOperation } from "./plan.ts";
import type { HeadersOption } from "./request.ts";
import { Schemas } from "./schemas.ts";

export type { Filter, Operation };

/** Some model APIs refuse a longer description. */
const MAX_DESCRIPTION = 1024;

export interface OpenApiOptions {
  /** A URL, a path from the project's folder, or the document itself. */
  spec: string | URL | object;
  /** Where every request goes, in place of the description's `servers`. */
  baseUrl?: string | Setting<string>;
  access: Access | ((operation: Operation) => Access);
  /** Goes before each tool's name: `"crm"` gives `crm_listContacts`. */
  prefix?: string;
  include?: Filter;
  exclude?: Filter;
  /** A secret for each of the description's security schemes that is used, by the scheme's name. */
  credentials?: Record<string, Value>;
  headers?: HeadersOption;
  /** Names of query, header and cookie parameters that the model may not set. */
  hide?: readonly string[];
  enabled?: Enabled;
  timeoutMs?: number;
}

/**
 * Makes a tool of each operation. One that cannot be served is named in the log at start-up.
 *
 * @example
 * ```ts ignore
 * const pets = await openApiTools({ spec: "src/mcp/pets.yaml", access: ["pets"] });
 * ```
 */
export async function openApiTools(options: OpenApiOptions): Promise<Feature[]> {
  const { access, include, exclude, enabled, timeoutMs, headers = {}, hide = [] } = options;
  const { document, url } = await loadDocument(options.spec);
  const skipped: Skipped[] = [];
  const all = listOperations(document, options.prefix ?? "", skipped);
  const included = include ? matching(all, include, "include") : new Set(all);
  const entries = included.difference(matching(all, exclude ?? {}, "exclude"));

  const known = credentialsOf(document, options.credentials ?? {});
  checkParameters(document, all, hide);
  const hidden = new Set([
    ...hide.flatMap((name) => ["query", "header", "cookie"].map((place) => keyOf(place, name))),
    ...[...known.values()].map(({ place, name }) => keyOf(place, name)),
    ...Object.keys(headers).map((name) => keyOf("header", name)),
  ]);
  const api: Api = { document, schemas: new Schemas(document), hidden };

  const tools: Feature[] = [];
  for (const entry of all.filter((entry) => entries.has(entry))) {
    const { operation, definition } = entry;
    const { name, method, path } = operation;
    try {
      const plan = planOperation(entry, api);
      const baseUrl = options.baseUrl ?? serverOf(definition, url);
      const credentials = choicesOf(definition.security, known);
      const scopes = typeof access === "function" ? access(operation) : access;
      const allowHosts = options.baseUrl || mayName(url, String(baseUrl)) ? [baseUrl] : [];
      const feature = { name, ...wordsOf(entry), access: scopes, enabled, timeoutMs, allowHosts };
      tools.push(operationTool(feature, plan, { baseUrl, headers, credentials, hidden }));
    } catch (error) {
      if (error instanceof SetupError) throw error;
      skipped.push({ operation: `${name} (${method} ${path})`, reason: messageOf(error) });
    }
  }
  if (tools.length > 0) return [...tools, startUp(tools[0].name, options, skipped)];
  const cause = skipped.length > 0 ? ` ${skipped[0].operation}: ${skipped[0].reason}.` : "";
  throw new SetupError(`The API description gives no tool, of ${all.length} operations.${cause}`);
}

/** What has to wait for the server's start: the settings, and the log. */
function startUp(firstTool: string, options: OpenApiOptions, skipped: Skipped[]): Feature {
  const { baseUrl, enabled } = options;
  return source({
    name: `openapi ${firstTool}`,
    enabled,
    start({ use, log }) {
      const address = typeof baseUrl === "object" ? use(baseUrl) : baseUrl;
      if (baseUrl !== undefined && !isWebAddress(URL.parse(String(address)))) {
        const label = typeof baseUrl === "object" ? baseUrl.env : "baseUrl";
        throw new SetupError(`${label} must start with http:// or https://, and have no password.`);
      }
      for (const fields of skipped) log("warning", "An operation is not served", { ...fields });
    },
  });
}

/** The address of the operation's first server, with its variables at their defaults. */
function serverOf(definition: JsonObject, documentUrl?: URL): string {
  const { url = "/", variables } = objectOf(arrayOf(definition.servers)[0]);
  const address = String(url).replace(
    /\{([^{}]+)\}/g,
    (variable, name) => String(objectOf(objectOf(variables)[name]).default ?? variable),
  );
  const parsed = URL.parse(address, documentUrl);
  if (isWebAddress(parsed) && !address.includes("{")) return parsed.href;
  throw new Error(`its server, ${preview(address)}, is not a whole address, so pass baseUrl`);
}

/** A downloaded description can change at any time, so it opens no private host but its own. */
function mayName(documentUrl: URL | undefined, server: string): boolean {
  if (!documentUrl || documentUrl.protocol === "file:") return true;
  return new URL(server).hostname === documentUrl.hostname;
}

function isWebAddress(url: URL | null): url is URL {
  return url !== null && /^https?:$/.test(url.protocol) && !url.username && !url.password;
}

function wordsOf({ operation, definition }: Entry): { title?: string; description: string } {
  const [title, details] = [definition.summary, definition.description]
    .map((text) => String(text ?? "").trim());
  const warning = definition.deprecated ? "Deprecated. " : "";
  const route = `${warning}${operation.method} ${operation.path}`;
  let text = [details.startsWith(title) ? "" : title, details].filter(Boolean).join("\n\n");
  const room = MAX_DESCRIPTION - route.length - 2;
  if (text.length > room) text = `${text.slice(0, Math.max(room - 1, 0)).toWellFormed()}…`;
  return { title: title || undefined, description: `${text}\n\n${route}`.trim() };
}
