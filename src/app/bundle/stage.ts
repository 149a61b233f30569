import { dirname, isAbsolute, join, normalize } from "node:path";
import { SetupError } from "../../kit/errors.ts";
import { statOf } from "../project.ts";
import type { Target } from "./targets.ts";

/** Only these and what is named go in, so a key that lies about in the project is never shipped. */
const USUAL = ["deno.lock", "src", "static", "docs", "README.md", "LICENSE", "LICENSE.md"];
/** Hidden files, `.env` and `.data` among them, and tests. */
const PRIVATE = /(^|\/)(\.|tests?\/|__tests__\/|node_modules\/)|\.env$|[._]test\.\w+$/;
/** What an installed package does not need in order to run. */
const NEEDLESS = /^node_modules\/(\.|.*\.(d\.[cm]?ts|map)$)/;

/**
 * The files of a bundle, by path: the project's own, its npm packages, and Deno. They are shipped as
 * they are, not joined into one script, so workers and paths behave as they do in the project.
 */
export async function stage(
  root: string,
  named: string[],
  target: Target,
): Promise<Map<string, Uint8Array>> {
  const config = JSON.parse(await Deno.readTextFile(join(root, "deno.json")));
  const own = projectFiles(root, [...named, ...config.links ?? []]);
  const folder = await Deno.makeTempDir({ prefix: "mcp-bundle-" });
  try {
    for (const path of own) {
      await Deno.mkdir(dirname(join(folder, path)), { recursive: true });
      await Deno.copyFile(join(root, path), join(folder, path));
    }
    const code = own.filter((path) => /\.[cm]?[jt]sx?$/.test(path))
      .map((path) => Deno.readTextFileSync(join(root, path))).join();
    // Deno installs all that `imports` names, and much of that is for the tests.
    const used = Object.entries(config.imports ?? {}).filter(([name]) =>
      ['"', "'"].some((quote) => code.includes(quote + name))
    );
    const { unstable, compilerOptions, links } = config;
    const staged = {
      imports: { ...Object.fromEntries(used), deno: `npm:deno@${Deno.version.deno}` },
      unstable,
      compilerOptions,
      links,
      vendor: true,
      // The layout without symbolic links, which a zip file cannot be trusted to keep.
      nodeModulesDir: "manual",
      nodeModulesLinker: "hoisted",
    };
    await Deno.writeTextFile(join(folder, "deno.json"), JSON.stringify(staged, null, 2));
    // First what the code names in full, such as `npm:ms@2`, then all of `imports`.
    await install(folder, target, "--entrypoint", named[0]);
    await install(folder, target);
    const paths = filesIn(folder, "").filter((path) => !NEEDLESS.test(path));
    return new Map(paths.map((path) => [path, Deno.readFileSync(join(folder, path))]));
  } finally {
    await Deno.remove(folder, { recursive: true });
  }
}

function projectFiles(root: string, named: string[]): string[] {
  const paths = named.map((given) => {
    const path = normalize(given).replaceAll("\\", "/").replace(/\/$/, "");
    if (isAbsolute(path) || PRIVATE.test(`${path}/`) || PRIVATE.test(path)) {
      throw new SetupError(
        `${given} is hidden, a test, or outside the project: it is not bundled.`,
      );
    }
    if (!statOf(join(root, path))) throw new SetupError(`There is no ${given} in ${root}.`);
    return path;
  });
  return [...paths, ...USUAL.filter((path) => statOf(join(root, path)))]
    .flatMap((path) => filesIn(root, path, PRIVATE));
}

function filesIn(root: string, path: string, skip = /^node_modules\/(.*\/)?\.bin\//): string[] {
  const info = Deno.lstatSync(join(root, path));
  if (skip.test(info.isDirectory ? `${path}/` : path)) return [];
  if (info.isSymlink) {
    throw new SetupError(`${path} is a link, and could lead to anything. Put a copy in its place.`);
  }
  if (!info.isDirectory) return [path];
  return [...Deno.readDirSync(join(root, path))]
    .flatMap(({ name }) => filesIn(root, path ? `${path}/${name}` : name, skip));
}

async function install(cwd: string, { os, arch }: Target, ...more: string[]): Promise<void> {
  const args = ["install", "-q", "--no-check", "--os", os, "--arch", arch, ...more];
  const { success, stderr } = await new Deno.Command(Deno.execPath(), { args, cwd }).output();
  if (success) return;
  throw new SetupError(
    "The bundle's packages cannot be installed. If a file is missing, name it with --include. " +
      new TextDecoder().decode(stderr),
  );
}
