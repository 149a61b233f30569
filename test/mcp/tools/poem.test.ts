import assert from "node:assert/strict";
import { connect } from "../../../src/kit/testing.ts";
import { poem } from "../../../src/mcp/tools/poem.ts";

Deno.test("poem has the host's model write about the prompt", async () => {
  await using mcp = await connect([poem], { sample: (prompt) => `<${prompt}>` });
  assert.equal(
    (await mcp.call("poem", { prompt: "tides" })).text,
    "<Write a short poem about: tides>",
  );
});
