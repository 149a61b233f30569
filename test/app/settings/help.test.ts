import assert from "node:assert/strict";
import { z } from "zod";
import { envExample } from "../../../src/app/settings/help.ts";
import { declaredSettings, setting } from "../../../src/kit/features/setting.ts";

function exampleOf(schema, description) {
  setting({ env: "IT", schema, description });
  try {
    return envExample().split("\n\n").find((entry) => /^(# )?IT=/m.test(entry));
  } finally {
    declaredSettings.delete("IT");
  }
}

Deno.test("the example's entry for a setting is one that .env can hold", () => {
  assert.equal(exampleOf(z.string(), "One\nTwo"), "# One\n# Two\nIT=");
  assert.equal(exampleOf(z.string().default("#fff"), "It"), "# It\n# IT='#fff'");
  assert.equal(exampleOf(z.object({ a: z.int() }).default({ a: 1 }), "It"), '# It\n# IT={"a":1}');
});
