import { SetupError } from "../../kit/errors.ts";
import { preview } from "../../kit/json.ts";
import type { MaybePromise } from "../../kit/maybe-promise.ts";
import type { Shell } from "../shell.ts";
import { print } from "../stdout.ts";

/** A subcommand of `main.ts`. */
interface ShellCommand {
  usage: string;
  /** Returns what to print. */
  run(args: string[], shell: Shell): MaybePromise<string | void>;
}

/** A command whose code is loaded only when it is run. */
function lazy(usage: string, load: () => Promise<Pick<ShellCommand, "run">>): ShellCommand {
  return { usage, run: async (args, shell) => await (await load()).run(args, shell) };
}

const COMMANDS: Record<string, ShellCommand> = {
  list: lazy("- show the tools, resources and prompts", () => import("./list.ts")),
  call: lazy("NAME|URI [JSON] - try a feature at the terminal", () => import("./call.ts")),
  check: lazy("- review the server as a host and a model see it", () => import("./check.ts")),
  connect: lazy(
    "HOST [--http] [--token] - print a host's configuration",
    () => import("./connect.ts"),
  ),
  permissions: lazy(
    "- print the flags that Deno needs to run this",
    () => import("./permissions.ts"),
  ),
  token: lazy(
    "add NAME [--scope S]... [--expires 90d] | list | rotate NAME [--overlap 1h] | revoke NAME",
    () => import("./token.ts"),
  ),
  bundle: lazy(
    "[PLATFORM... | all] [--include PATH] [--uncompressed] - write dist/*.mcpb",
    () => import("./bundle.ts"),
  ),
  "env-example": lazy(
    "- print every setting, as in .env.example",
    () => import("./env-example.ts"),
  ),
  store: lazy(
    "export [FILE] | import [FILE] - back the store up, or restore it into an empty one",
    () => import("./store.ts"),
  ),
};

/** Runs the command that the command line names: one of the shell's, or a source's. */
export async function runCommand(shell: Shell): Promise<void> {
  const [name, ...args] = shell.config.rest;
  const commands = new Map(Object.entries(COMMANDS));
  for (const source of shell.server.features.filter((feature) => feature.kind === "source")) {
    for (const [name, { usage, run }] of Object.entries(source.commands ?? {})) {
      commands.set(name, {
        usage,
        run: async (args) => await run(args, (await shell.open()).sources.contextOf(source)),
      });
    }
  }
  if (shell.config.rest.some((arg) => arg === "--help" || arg === "-h")) {
    const { helpText } = await import("../settings/help.ts");
    return await print(helpText(shell.server, commands));
  }
  const command = commands.get(name);
  if (!command) {
    const what = name.startsWith("-") ? `flag ${name.split("=")[0]}` : `command ${preview(name)}`;
    throw new SetupError(`Unknown ${what}. See --help.`);
  }
  const output = await command.run(args, shell);
  if (output) await print(output);
}
