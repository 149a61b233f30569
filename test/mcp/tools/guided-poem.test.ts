import assert from "node:assert/strict";
import { connect } from "../../../src/kit/testing.ts";
import { guidedPoem } from "../../../src/mcp/tools/guided-poem.ts";

Deno.test("guided-poem writes in the style that the user chose", async () => {
  await using mcp = await connect([guidedPoem], {
    answers: [{ style: "haiku" }],
    sample: (prompt) => `<${prompt}>`,
  });
  assert.equal(
    (await mcp.call("guided-poem", { topic: "tides" })).text,
    "<Write a haiku about: tides>",
  );
});
