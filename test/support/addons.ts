import { existsSync } from "node:fs";

/** Another add-on's module, or `undefined` if it has been deleted from this project. */
export async function addon(name) {
  const url = new URL(`../../src/addons/${name}/mod.ts`, import.meta.url);
  return existsSync(url) ? await import(url.href) : undefined;
}
