import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { type Zippable, zipSync } from "fflate";
import { messageOf, SetupError } from "../../kit/errors.ts";
import { launcherScript } from "../bundle/launcher.ts";
import { LAUNCHER, manifestOf, planOf } from "../bundle/manifest.ts";
import { stage } from "../bundle/stage.ts";
import { PLATFORMS, targetOf } from "../bundle/targets.ts";
import type { Shell } from "../shell.ts";

/** Writes a Desktop bundle for each platform that is named, or for this one. */
export async function run(args: string[], { server, config: { root } }: Shell): Promise<string> {
  const { platforms, include, isQuick } = readArgs(args);
  const targets = platforms.length > 0 ? platforms.map((name) => targetOf(name)) : [targetOf()];
  const main = relative(root, fileURLToPath(Deno.mainModule)).replaceAll("\\", "/");
  const plan = planOf(server, root, main);
  const encode = (text: string): Uint8Array => new TextEncoder().encode(text);
  const written = [];
  for (const target of targets) {
    const manifest = JSON.stringify(manifestOf(server, root, target), null, 2);
    const files = await stage(root, [main, ...include], target);
    const deno = files.get(target.deno);
    if (!deno) throw new SetupError(`npm has no Deno ${Deno.version.deno} for ${target.name}.`);
    const entries: Zippable = {
      ...Object.fromEntries(files),
      "manifest.json": encode(manifest),
      [LAUNCHER]: encode(launcherScript(plan)),
      // A zip file keeps a Unix (3) mode in the upper half of the attributes.
      [target.deno]: [deno, { os: 3, attrs: 0o100755 << 16 }],
    };
    const path = join(root, "dist", `${plan.name}-${server.version}-${target.name}.mcpb`);
    await Deno.mkdir(join(root, "dist"), { recursive: true });
    await Deno.writeFile(path, zipSync(entries, { level: isQuick ? 0 : 6 }));
    written.push(path);
  }
  return written.join("\n");
}

function readArgs(args: string[]): { platforms: string[]; include: string[]; isQuick: boolean } {
  try {
    const { values, positionals } = parseArgs({
      args,
      allowPositionals: true,
      options: { include: { type: "string", multiple: true }, uncompressed: { type: "boolean" } },
    });
    return {
      platforms: positionals.includes("all") ? PLATFORMS : positionals,
      include: values.include ?? [],
      isQuick: values.uncompressed ?? false,
    };
  } catch (error) {
    throw new SetupError(messageOf(error));
  }
}
