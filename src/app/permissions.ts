import { SetupError } from "../kit/errors.ts";
import { declaredSettings, type Setting } from "../kit/features/setting.ts";

export type PathNeed = { name: "read" | "write"; path: string };
export type Need = PathNeed | { name: "net"; host: string } | { name: "env" };

/** What the author's folder settings need, given their values. */
export function folderNeeds(valueOf: (setting: Setting) => unknown): PathNeed[] {
  return [...declaredSettings.values()].filter(({ folder }) => folder).flatMap((setting) => {
    const paths = [valueOf(setting)].flat().filter((path) => typeof path === "string");
    const names = setting.folder === "write" ? ["read", "write"] as const : ["read"] as const;
    return paths.flatMap((path) => names.map((name) => ({ name, path })));
  });
}

/** Never prompts. */
export function isGranted(need: Need): boolean {
  return Deno.permissions.querySync(need).state === "granted";
}

/** Stops with one line that names every missing permission, before Deno would prompt or throw. */
export function requirePermissions(needs: Need[]): void {
  const missing = needs.filter((need) => !isGranted(need))
    .map((need) => `--allow-${Object.values(need).join("=")}`);
  if (missing.length === 0) return;
  throw new SetupError(
    `Missing permission: ${missing.join(" ")}. ` +
      'Start with "deno task start", or renew the host\'s entry with "deno task connect": both ' +
      'grant the paths in your settings. Anything else goes in "permissions.server" in deno.json.',
  );
}

/** Stops unless Deno has the unstable APIs that the server is built on. */
export function requireApis(): void {
  if ("openKv" in Deno && "cron" in Deno) return;
  throw new SetupError('Deno KV and cron are off. Add "unstable": ["kv", "cron"] to deno.json.');
}
