import { SetupError } from "../kit/errors.ts";
import type { Server } from "../kit/features/server.ts";
import { logFailure } from "../kit/log.ts";
import { maskSecrets } from "../kit/secrets.ts";
import { runCommand } from "./commands/run-command.ts";
import type { Hooks } from "./hooks.ts";
import { requireApis } from "./permissions.ts";
import { requireVersion } from "./platform.ts";
import { startServing } from "./serving.ts";
import { Config } from "./settings/config.ts";
import { strayNames } from "./settings/stray-names.ts";
import { Shell } from "./shell.ts";

/**
 * Reads the flags and the environment, then serves until the process is stopped, or runs a
 * command and exits. Call it at the top level of the main module.
 *
 * @example
 * ```ts ignore
 * await serve(server);
 * ```
 */
export async function serve(server: Server, hooks: Hooks = {}): Promise<void> {
  let shell: Shell | undefined;
  try {
    requireVersion();
    requireApis();
    shell = new Shell(server, new Config(Deno.args), hooks);
    // The launcher's query would only say it all a second time.
    const strays = shell.config.rest[0] === "permissions" ? [] : await strayNames(shell.config);
    for (const message of strays) shell.log.event("warning", message);
    if (shell.config.rest.length === 0) return await startServing(shell);
    await runCommand(shell);
  } catch (error) {
    Deno.exitCode = 1;
    if (error instanceof SetupError) {
      console.error(`error: ${maskSecrets(error.message, shell?.config.secrets ?? [])}`);
    } else if (shell) logFailure(shell.log, "The server failed", error);
    else throw error;
  }
  await shell?.close();
  Deno.exit();
}
