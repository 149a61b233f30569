import type { Server } from "../../kit/features/server.ts";
import { declaredSettings } from "../../kit/features/setting.ts";
import { allFlags } from "./config.ts";
import { type Flag, flagName } from "./flags.ts";
import { isSwitch } from "./value.ts";

/** The text of `--help`. */
export function helpText(server: Server, commands: Map<string, { usage: string }>): string {
  const rows = allFlags().map((flag) => {
    const fallback = defaultOf(flag);
    const note = fallback === undefined ? " (required)" : fallback && ` (${fallback})`;
    const usage = isSwitch(flag) ? namesOf(flag) : `${namesOf(flag)} VALUE`;
    return `  ${usage}, ${flag.env}\n      ${flag.description}${note}`;
  });
  return [
    `${server.name} ${server.version}`,
    "\nUsage: main.ts [COMMAND] [FLAGS]. With no command, it serves.",
    "\nCommands:",
    ...[...commands].map(([name, { usage }]) => `  ${name} ${usage}`),
    "\nFlags. A flag beats its variable, which beats .env (or the file that MCP_ENV_FILE names):",
    ...rows,
  ].join("\n");
}

/** The text of `.env.example`. */
export function envExample(): string {
  const lines = allFlags().map((flag) => {
    const fallback = isSwitch(flag) ? defaultOf(flag) || "false" : defaultOf(flag);
    const value = fallback?.includes("#") ? `'${fallback}'` : fallback;
    const comment = (text: string): string => text.replace(/^/gm, "# ");
    const line = value === undefined ? `${flag.env}=` : comment(`${flag.env}=${value}`);
    return `${comment(flag.description)}\n${line}`;
  });
  const head = "# Copy this file to .env. To write it anew: deno task env-example";
  return [head, ...lines].join("\n\n");
}

/** The table of `docs/settings.md`: the shell's own settings, and the limits. */
export function settingsTable(): string {
  const code = (text = ""): string => text && `\`${text}\``;
  const row = (flag: Flag): string => {
    const cells = [code(namesOf(flag)), code(flag.env), code(defaultOf(flag)), flag.description];
    return `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  };
  const own = allFlags().filter(({ env }) => !declaredSettings.has(env));
  const head = ["| Flag | Variable | Default | Meaning |", "| --- | --- | --- | --- |"];
  return ["", "<!-- deno-fmt-ignore -->", ...head, ...own.map(row), "", ""].join("\n");
}

/** The default as text: empty if there is none, and `undefined` if a value is required. */
function defaultOf({ schema, secret }: Flag): string | undefined {
  const { success, data } = schema.safeParse(undefined);
  if (!success) return undefined;
  if (secret || data === undefined || data === false) return "";
  return String(data).includes("[object Object]") ? JSON.stringify(data) : String(data);
}

function namesOf(flag: Flag): string {
  return `${flag.short ? `-${flag.short}, ` : ""}--${flagName(flag)}`;
}
