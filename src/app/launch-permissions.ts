import { isAbsolute, join, sep } from "node:path";
import { z } from "zod";
import { messageOf, SetupError } from "../kit/errors.ts";
import type { Setting } from "../kit/features/setting.ts";
import { folderNeeds, type PathNeed } from "./permissions.ts";

export interface Launch {
  /** The folder with `deno.json`. */
  root: string;
  /** A folder setting's value: a path, several, or none. A launcher's placeholder will do. */
  folderOf(setting: Setting): unknown;
  /** Where a relative path of the set will be when the server runs, if not under `root`. */
  locate?(path: string): string;
  /** Other paths that this launch needs. */
  extra?: PathNeed[];
}

const scope = z.union([z.boolean(), z.array(z.string())]);
const rule = z.union([
  scope.transform((allow) => ({ allow })),
  z.partialRecord(z.enum(["allow", "deny", "ignore"]), scope),
]);
const manifest = z.object({ permissions: z.object({ server: z.record(z.string(), rule) }) });

/**
 * The flags for `deno run` that grant `permissions.server` of `deno.json`, and every folder
 * setting. They replace `-P=server`, because Deno lets a flag override the set, not add to it.
 */
export function launchPermissions({ root, folderOf, locate, extra = [] }: Launch): string[] {
  const place = (name: string, item: string): string => {
    const isPath = ["read", "write", "ffi"].includes(name) ||
      (name === "run" && /[/\\]/.test(item));
    if (!isPath || isAbsolute(item)) return item;
    return locate?.(item) ?? join(root, item);
  };
  const scopes = new Map<string, true | string[]>();
  for (const [name, rule] of Object.entries(readSet(root))) {
    for (const [verb, scope] of Object.entries(rule)) {
      if (!scope) continue;
      scopes.set(`--${verb}-${name}`, scope === true || scope.map((item) => place(name, item)));
    }
  }
  if (scopes.has("--allow-all")) return ["--allow-all"];
  for (const { name, path } of [...folderNeeds(folderOf), ...extra]) {
    const scope = scopes.get(`--allow-${name}`) ?? [];
    const covers = (folder: string): boolean => join(path, sep).startsWith(join(folder, sep));
    if (scope !== true && !scope.some(covers)) scopes.set(`--allow-${name}`, [...scope, path]);
  }
  return [...scopes].flatMap(([flag, scope]) => {
    if (scope === true) return flag;
    const split = scope.find((item) => item.includes(","));
    if (split) throw new SetupError(`Deno's ${flag} cannot name ${split}, as it has a comma.`);
    return scope.length > 0 ? `${flag}=${[...new Set(scope)].join(",")}` : [];
  });
}

function readSet(root: string): Record<string, z.output<typeof rule>> {
  const path = join(root, "deno.json");
  try {
    return manifest.parse(JSON.parse(Deno.readTextFileSync(path))).permissions.server;
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    throw new SetupError(`${path} must be plain JSON with "permissions.server": ${cause}`);
  }
}
