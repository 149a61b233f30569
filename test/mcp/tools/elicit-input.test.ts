import assert from "node:assert/strict";
import { connect } from "../../../src/kit/testing.ts";
import { elicitInput } from "../../../src/mcp/tools/elicit-input.ts";

Deno.test("elicit-input gives the answer, or says that there was none", async () => {
  await using mcp = await connect([elicitInput], { answers: [{ answer: "Blue" }, false] });
  const ask = async () => (await mcp.call("elicit-input", { purpose: "Which colour?" })).text;
  assert.equal(await ask(), "The user answered: Blue");
  assert.equal(await ask(), "The user did not answer.");
  assert.equal(mcp.asked[0], "Which colour?");
});
