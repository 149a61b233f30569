import assert from "node:assert/strict";
import { join } from "node:path";
import { ROOT, run } from "../support/process.ts";

const main = join(ROOT, "main.ts");

Deno.test("deno task check finds no errors in the server", async () => {
  const { code, stdout, stderr } = await run({ main, args: ["check"] });
  assert.equal(code, 0, stdout + stderr);
});

Deno.test(".env.example has every setting (if not, run deno task env-example)", async () => {
  const { stdout } = await run({ main, args: ["env-example"] });
  assert.equal(Deno.readTextFileSync(join(ROOT, ".env.example")), stdout);
});
