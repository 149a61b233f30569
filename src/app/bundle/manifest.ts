import { join } from "node:path";
import { messageOf, SetupError } from "../../kit/errors.ts";
import type { Server } from "../../kit/features/server.ts";
import { declaredSettings, type Setting } from "../../kit/features/setting.ts";
import type { JsonObject } from "../../kit/json.ts";
import { launchPermissions } from "../launch-permissions.ts";
import { shapesOf } from "../settings/value.ts";
import type { Plan } from "./launcher.ts";
import type { Target } from "./targets.ts";

export const LAUNCHER = "launch.js";

/** A bundle's `manifest.json`: what the server says of itself, under the author's own fields. */
export function manifestOf(server: Server, root: string, target: Target): JsonObject {
  const settings = [...declaredSettings.values()];
  const variables = settings.filter(({ folder }) => !folder)
    .map((setting) => [setting.env, placeholder(setting)]);
  const tools = server.features.filter((feature) => feature.kind === "tool")
    .filter(({ listed, enabled = true }) => listed !== false && enabled === true);
  return {
    name: server.name,
    display_name: server.title,
    description: server.description ?? server.name,
    ...readTemplate(root),
    version: server.version,
    server: {
      type: "binary",
      entry_point: LAUNCHER,
      mcp_config: {
        ...commandOf(target, settings.filter(({ folder }) => folder)),
        env: { DENO_NO_UPDATE_CHECK: "1", ...Object.fromEntries(variables) },
      },
    },
    tools: tools.map(({ name, description }) => ({ name, description })),
    // Sources and settings can add to these once the server runs.
    tools_generated: true,
    prompts_generated: true,
    user_config: Object.fromEntries(settings.map((one) => [one.env.toLowerCase(), fieldOf(one)])),
    compatibility: { platforms: [target.os] },
  };
}

export function planOf(server: Server, root: string, main: string): Plan {
  return {
    name: server.name.replace(/^\.|[^\w.-]+/g, "-"),
    main,
    permissions: launchPermissions({
      root,
      folderOf: ({ env }) => `<${env}>`,
      // The launcher starts the server in the bundle's folder, so other paths can stay relative.
      locate: (path) => /^(\.\/)?\.data(\/|$)/.test(path) ? "<data>" : path,
      extra: [{ name: "read", path: "<data>" }, { name: "write", path: "<data>" }],
    }),
    folders: [...declaredSettings.values()].filter(({ folder }) => folder).map((setting) => ({
      env: setting.env,
      writes: setting.folder === "write",
      multiple: shapesOf(setting).admits([]),
      defaults: [setting.schema.safeParse(undefined).data ?? []].flat().map(String),
    })),
  };
}

function commandOf({ os, deno }: Target, folders: Setting[]): { command: string; args: string[] } {
  const program = `\${__dirname}/${deno}`;
  const args = [
    ...["run", "-q", "--no-config", "--allow-env", "--allow-read", "--allow-write", "--allow-run"],
    ...["--allow-sys=homedir", `\${__dirname}/${LAUNCHER}`],
    ...folders.flatMap((setting) => [`<${setting.env}>`, placeholder(setting)]),
  ];
  if (os === "win32") return { command: program, args };
  // Hosts have unpacked bundles without the files' modes.
  const script = '[ -x "$0" ] || command -p chmod u+x "$0"; exec "$0" "$@"';
  return { command: "/bin/sh", args: ["-c", script, program, ...args] };
}

/** A field of the form that the host shows when the bundle is installed. */
function fieldOf(setting: Setting): JsonObject {
  const { env, description, schema, secret, folder } = setting;
  const shapes = shapesOf(setting);
  const isAll = (types: RegExp): boolean => shapes.all.every(({ type }) => types.test(`${type}`));
  const scalar = isAll(/^boolean$/) ? "boolean" : isAll(/^(number|integer)$/) ? "number" : "string";
  const type = folder ? "directory" : secret ? "string" : scalar;
  const { success, data } = schema.safeParse(undefined);
  return {
    type,
    title: env[0] + env.slice(1).toLowerCase().replaceAll("_", " "),
    description,
    required: !success,
    default: !secret && typeof data === type ? data : undefined,
    multiple: folder && shapes.admits([]),
    sensitive: secret,
  };
}

function placeholder({ env }: Setting): string {
  return `\${user_config.${env.toLowerCase()}}`;
}

function readTemplate(root: string): JsonObject {
  const path = join(root, "static", "dxt-manifest.json");
  try {
    const template = JSON.parse(new TextDecoder().decode(Deno.readFileSync(path)));
    if (typeof template?.author?.name !== "string") throw new Error("It names no author.");
    return { manifest_version: "0.3", ...template };
  } catch (error) {
    const example = '{ "author": { "name": "You" } }';
    throw new SetupError(`${path} must be JSON such as ${example}. ${messageOf(error)}`);
  }
}
