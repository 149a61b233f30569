import { join } from "node:path";
import { OLDEST_DENO } from "../../src/app/platform.ts";
import { testWith } from "./programs.ts";
import { ROOT } from "./process.ts";
import { deno } from "./project.ts";

const path = Deno.env.get("OLDEST_DENO_PATH");

/** A test that needs the oldest Deno that is supported. */
export function oldestTest(name, fn) {
  testWith(`Deno ${OLDEST_DENO} in OLDEST_DENO_PATH`, path, name, fn);
}

/** Launch options for the oldest Deno. It shares our npm packages, but no other cache. */
export async function onOldest(dir) {
  const { npmCache } = JSON.parse(await deno(ROOT, "info", "--json"));
  const DENO_DIR = join(dir, "deno");
  await Deno.mkdir(DENO_DIR);
  await Deno.symlink(npmCache, join(DENO_DIR, "npm"));
  return { deno: path, denoArgs: ["-A", "--cached-only", "--frozen"], env: { DENO_DIR } };
}
