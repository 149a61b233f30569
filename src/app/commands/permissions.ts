import { dirname } from "node:path";
import { SetupError } from "../../kit/errors.ts";
import { launchPermissions } from "../launch-permissions.ts";
import type { PathNeed } from "../permissions.ts";
import { statOf } from "../project.ts";
import type { Config } from "../settings/config.ts";
import { type Flag, flags } from "../settings/flags.ts";
import type { Shell } from "../shell.ts";

export function run(_args: string[], { config }: Shell): string {
  return permissionsFor(config).join("\n");
}

/** The flags that let the server run on this machine, with these settings. */
export function permissionsFor(config: Config): string[] {
  const valueOf = (flag: Flag): unknown => {
    try {
      return config.get(flag);
    } catch (error) {
      // The launch itself reports a bad setting, and `--help` must work in spite of one.
      if (!(error instanceof SetupError)) throw error;
    }
  };
  const files = Object.values<Flag>(flags).filter((flag) => flag.path && flag !== flags.kvPath);
  const extra = [config.envFile, ...files.flatMap(valueOf)]
    .filter((path) => typeof path === "string")
    .map((path): PathNeed => ({ name: "read", path }));
  const store = config.get(flags.kvPath);
  if (store) {
    // The database keeps more files beside its own.
    const path = statOf(store)?.isDirectory ? store : dirname(store);
    extra.push({ name: "read", path }, { name: "write", path });
  }
  return launchPermissions({ root: config.root, folderOf: valueOf, extra });
}
