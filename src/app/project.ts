import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { isGranted } from "./permissions.ts";

/** The folder with `deno.json`. It is found from the program, as hosts start us anywhere. */
export function projectRoot(): string {
  const start = dirname(fileURLToPath(Deno.mainModule));
  for (let folder = start;; folder = dirname(folder)) {
    if (["deno.json", "deno.jsonc"].some((name) => statOf(join(folder, name)))) return folder;
    if (folder === dirname(folder)) return start;
  }
}

/** What is at `path`, if there is something and we may look. Never prompts for permission. */
export function statOf(path: string): Deno.FileInfo | undefined {
  if (!isGranted({ name: "read", path })) return undefined;
  try {
    return Deno.statSync(path);
  } catch {
    return undefined;
  }
}
