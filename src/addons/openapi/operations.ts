import { type JsonObject, messageOf, preview, SetupError } from "../../kit/mod.ts";
import { arrayOf, objectOf, resolve } from "./document.ts";
import { claimName, keyOf } from "./names.ts";

const METHODS = ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];

/** An operation, as `access`, `include` and `exclude` see it. */
export interface Operation {
  /** The tool's name. */
  name: string;
  operationId?: string;
  /** In capitals. */
  method: string;
  path: string;
  tags: string[];
}

/** An operation matches if it has one of the tags, is under one of the paths, or is named. */
export type Filter =
  | { tags?: readonly string[]; paths?: readonly string[]; operations?: readonly string[] }
  | ((operation: Operation) => boolean);

/** An operation with its part of the document, and what it inherits from its path. */
export interface Entry {
  operation: Operation;
  definition: JsonObject;
}

/** Why something is not served. */
export interface Skipped {
  operation: string;
  reason: string;
}

/** Every operation, named before any is filtered out, so that a filter renames nothing. */
export function listOperations(document: JsonObject, prefix: string, skipped: Skipped[]): Entry[] {
  const taken = new Set<string>();
  return Object.entries(objectOf(document.paths)).flatMap(([path, node]) => {
    if (path.startsWith("x-")) return [];
    const follow = (operation: string, node: unknown): JsonObject | undefined => {
      try {
        return resolve(document, node);
      } catch (error) {
        skipped.push({ operation, reason: messageOf(error) });
      }
    };
    const item = follow(path, node) ?? {};
    for (const method of Object.keys(objectOf(item.additionalOperations))) {
      skipped.push({ operation: `${method} ${path}`, reason: `${method} is not supported` });
    }
    return Object.keys(item).filter((key) => METHODS.includes(key)).flatMap((key) => {
      const method = key.toUpperCase();
      const own = follow(`${method} ${path}`, item[key]);
      if (!own) return [];
      const operationId = own.operationId ? String(own.operationId) : undefined;
      const route = `${key} ${path}`;
      const name = claimName(`${prefix} ${operationId ?? route}`, route, taken);
      const tags = arrayOf(own.tags).map(String);
      const definition = {
        ...own,
        parameters: [...arrayOf(item.parameters), ...arrayOf(own.parameters)],
        servers: [own, item, document].flatMap(({ servers }) => arrayOf(servers)),
        security: own.security ?? document.security,
      };
      return { operation: { name, operationId, method, path, tags }, definition };
    });
  });
}

const MATCHERS: Record<string, (operation: Operation, value: string) => boolean> = {
  tags: ({ tags }, tag) => tags.includes(tag),
  paths: ({ path }, start) => `${path}/`.startsWith(start.replace(/\/?$/, "/")),
  operations: ({ name, operationId }, wanted) => wanted === operationId || wanted === name,
};

/** The entries that `filter` matches. A misspelt exclusion would expose a tool, so it throws. */
export function matching(entries: Entry[], filter: Filter, option: string): Set<Entry> {
  if (typeof filter === "function") {
    return new Set(entries.filter(({ operation }) => filter(operation)));
  }
  const found = Object.entries(filter).flatMap(([kind, values = []]) => {
    if (!Object.hasOwn(MATCHERS, kind) || !Array.isArray(values)) {
      throw new SetupError(`${option} takes lists of tags, paths and operations, or a function.`);
    }
    return values.flatMap((value) => {
      const matches = entries.filter(({ operation }) => MATCHERS[kind](operation, value));
      if (matches.length > 0) return matches;
      throw new SetupError(`${option}.${kind} has ${preview(value)}, which matches no operation.`);
    });
  });
  return new Set(found);
}

/** A misspelt name in `hide` would leave a parameter to the model, so this throws for one. */
export function checkParameters(document: JsonObject, all: Entry[], hide: readonly string[]): void {
  if (hide.length === 0) return;
  const nodes = all.flatMap(({ definition }) => arrayOf(definition.parameters));
  const declared = nodes.map((node): JsonObject => {
    try {
      return resolve(document, node);
    } catch {
      // Its operation is reported later.
      return {};
    }
  });
  for (const wanted of hide) {
    const isWanted = ({ name, in: place }: JsonObject): boolean =>
      typeof name === "string" && place !== "path" &&
      keyOf(String(place), name) === keyOf(String(place), wanted);
    if (declared.some(isWanted)) continue;
    throw new SetupError(
      `hide has ${preview(wanted)}, which is no query, header or cookie parameter.`,
    );
  }
}
