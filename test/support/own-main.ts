import { join } from "node:path";
import { startHttp, tempDir } from "./process.ts";

/** As `startHttp`, for a server of the `features` that `code` declares. `SRC` is the URL of src/. */
export async function startMain(code: string) {
  await using stack = new AsyncDisposableStack();
  const dir = stack.use(tempDir()).path;
  const main = join(dir, "main.js");
  const lines = [
    `const SRC = ${JSON.stringify(new URL("../../src/", import.meta.url).href)};`,
    'const { serve } = await import(SRC + "app/mod.ts");',
    'const { defineServer } = await import(SRC + "kit/mod.ts");',
    code,
    'await serve(defineServer({ name: "own", version: "0", features }));',
  ];
  Deno.writeTextFileSync(main, lines.join("\n"));
  const { url, child } = stack.use(await startHttp({ main, dir }));
  const owned = stack.move();
  return { url, child, [Symbol.asyncDispose]: () => owned.disposeAsync() };
}
