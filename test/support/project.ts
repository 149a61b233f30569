// What a user really has: a project of their own, and a bundle as a host installs it.
import { cpSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT } from "./process.ts";

// Outside the project's imports, where its many packages would change the versions of ours.
const MCPB = "npm:@anthropic-ai/mcpb@2.1.2";

/** Runs a program to its end, and gives its output. Throws if it fails. */
export async function exec(program, args, options = {}) {
  const { success, stdout, stderr } = await new Deno.Command(program, { args, ...options })
    .output();
  const [out, errors] = [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes));
  if (!success) throw new Error(`${program} ${args.join(" ")} failed:\n${out}${errors}`);
  return out.trim();
}

export const deno = (cwd, ...args) => exec(Deno.execPath(), args, { cwd });

export const mcpb = (...args) => deno(ROOT, "run", "-A", "--no-config", MCPB, ...args);

export function copyFromRoot(folder, paths) {
  for (const path of paths) cpSync(join(ROOT, path), join(folder, path), { recursive: true });
}

export function writeFiles(folder, files) {
  for (const [path, text] of Object.entries(files)) {
    Deno.mkdirSync(dirname(join(folder, path)), { recursive: true });
    Deno.writeTextFileSync(join(folder, path), text);
  }
}

/**
 * Unpacks a bundle in place of the last, with no file executable. `launch` starts it by its manifest,
 * from `/`, with nothing on the PATH but what is in `home`/bin.
 */
export async function installBundle(mcpbPath, home) {
  const folder = join(home, "Host App", "My Extensions");
  await Deno.remove(folder, { recursive: true }).catch(() => {});
  await mcpb("unpack", mcpbPath, folder);
  const files = filesUnder(folder);
  for (const path of files) Deno.chmodSync(join(folder, path), 0o600);
  const manifest = JSON.parse(Deno.readTextFileSync(join(folder, "manifest.json")));
  const launch = async (userConfig = {}) => {
    const options = JSON.stringify({
      manifest,
      extensionPath: folder,
      systemDirs: { HOME: home },
      userConfig,
      pathSeparator: "/",
    });
    const script = `import { getMcpConfigForManifest } from "${MCPB}";
      console.log(JSON.stringify(await getMcpConfigForManifest(${options})));`;
    const { command, args, env } = JSON.parse(await deno(ROOT, "eval", "--no-config", script));
    return { command, args, cwd: "/", env: { ...env, HOME: home, PATH: join(home, "bin") } };
  };
  return { folder, files, manifest, launch };
}

function filesUnder(folder, prefix = "") {
  return [...Deno.readDirSync(join(folder, prefix))].flatMap(({ name, isDirectory }) =>
    isDirectory ? filesUnder(folder, `${prefix}${name}/`) : prefix + name
  );
}
