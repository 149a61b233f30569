import assert from "node:assert/strict";
import { exactJson } from "../../src/kit/exact-json.ts";

Deno.test("exactJson refuses an integer that was rounded, and keeps a large quantity", () => {
  for (const digits of ["9007199254740993", "1000000000000000001", "1234567890123456789012345"]) {
    assert.throws(() => exactJson(JSON.parse(`[${digits}]`)), /too large to be exact/);
  }
  assert.equal(exactJson([6.02e23, -1e300, 2 ** 53 - 1]), "[6.02e+23,-1e+300,9007199254740991]");
});
