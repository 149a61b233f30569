/** What the launcher needs to know. It is worked out when the bundle is built. */
export interface Plan {
  /** The server's name, as the name of a folder. */
  name: string;
  main: string;
  /** Flags for `deno run`, in which `<data>` and `<A_SETTING>` stand for folders. */
  permissions: string[];
  folders: { env: string; writes: boolean; multiple: boolean; defaults: string[] }[];
}

/** The text of `launch.js`, the program that a bundle's manifest starts. */
export function launcherScript(plan: Plan): string {
  return `await (${launch})(import.meta.dirname, ${JSON.stringify(plan, null, 2)});\n`;
}

/**
 * Starts the server with just the folders that the user chose. A manifest cannot do that alone: it
 * can neither leave out an empty setting nor join several folders into one flag.
 *
 * This function is copied into the bundle as text, so it may use nothing else in this file.
 */
async function launch(root: string, plan: Plan): Promise<void> {
  const { join, resolve } = await import("node:path");
  const home = (await import("node:os")).homedir();
  const { os } = Deno.build;
  const base = os === "darwin"
    ? join(home, "Library", "Application Support")
    : os === "windows"
    ? Deno.env.get("LOCALAPPDATA") || join(home, "AppData", "Local")
    : Deno.env.get("XDG_DATA_HOME") || join(home, ".local", "share");
  const data = join(base, plan.name, "data");

  // The arguments are `<A_SETTING> folder folder <ANOTHER> ...`.
  const places = new Map<string, string[]>([["<data>", [data]]]);
  let chosen: string[] = [];
  for (const arg of Deno.args) {
    if (/^<\w+>$/.test(arg)) places.set(arg, chosen = []);
    else if (arg.trim() && !arg.startsWith("${")) chosen.push(resolve(home, arg));
  }
  const env: Record<string, string> = {
    MCP_NO_HTTP: "true",
    MCP_KV_PATH: join(data, "store.db"),
    DENO_DIR: join(base, plan.name, "cache"),
  };
  for (const folder of plan.folders) {
    const paths = places.get(`<${folder.env}>`) ?? [];
    if (paths.length === 0) {
      // An upgrade replaces the bundle's own folder, so nothing may be written there.
      paths.push(...folder.defaults.map((path) => resolve(folder.writes ? data : root, path)));
      if (folder.writes) paths.forEach((path) => Deno.mkdirSync(path, { recursive: true }));
    }
    if (paths.length > 0) env[folder.env] = folder.multiple ? JSON.stringify(paths) : paths[0];
  }

  const split = [...places.values()].flat().find((path) => path.includes(","));
  if (split) {
    console.error(`error: Deno cannot grant access to ${split}, as it has a comma.`);
    Deno.exit(1);
  }
  const permissions = plan.permissions.flatMap((flag) => {
    const [name, list] = flag.split(/=(.*)/s);
    if (list === undefined) return flag;
    const items = list.split(",").flatMap((item) => places.get(item) ?? item);
    return items.length > 0 ? `${name}=${items.join(",")}` : [];
  });
  const args = ["run", "-q", "--no-prompt", "--cached-only", ...permissions, plan.main];
  const server = new Deno.Command(Deno.execPath(), { args, env, cwd: root }).spawn();
  for (const signal of os === "windows" ? [] : ["SIGINT", "SIGTERM"] as const) {
    Deno.addSignalListener(signal, () => server.kill(signal));
  }
  Deno.exit((await server.status).code);
}
