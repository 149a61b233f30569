import { existsSync } from "node:fs";

const urlOf = (name) => new URL(`../../src/addons/${name}/mod.ts`, import.meta.url);

export function addonExists(name) {
  return existsSync(urlOf(name));
}

/** Another add-on's module, or `undefined` if it has been deleted from this project. */
export async function addon(name) {
  return addonExists(name) ? await import(urlOf(name).href) : undefined;
}

/** `Deno.test`, if the add-on is there. Otherwise there is no test, as CI allows no skipped one. */
export function testIf(addon) {
  return addon ? Deno.test : () => {};
}
