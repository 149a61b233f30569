import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { deno } from "../../support/project.ts";
import { ROOT } from "../../support/process.ts";

Deno.test("a handler's result is checked against its output, with no casts", async () => {
  const file = fileURLToPath(new URL("typed-tools.ts", import.meta.url));
  await assert.doesNotReject(deno(ROOT, "check", "-q", file));
});
