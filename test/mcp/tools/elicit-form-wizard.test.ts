import assert from "node:assert/strict";
import { connect } from "../../../src/kit/testing.ts";
import { elicitFormWizard } from "../../../src/mcp/tools/elicit-form-wizard.ts";

Deno.test("elicit-form-wizard saves what two forms say", async () => {
  await using mcp = await connect([elicitFormWizard], {
    answers: [{ name: "Ada" }, { theme: "dark" }],
  });
  const { text } = await mcp.call("elicit-form-wizard");
  assert.equal(text, 'Saved {"name":"Ada","theme":"dark","newsletter":false}');
  assert.match(mcp.asked[1], /Ada/);
});

Deno.test("elicit-form-wizard stops when the user does", async () => {
  await using mcp = await connect([elicitFormWizard], { answers: [{ name: "Ada" }, false] });
  assert.match((await mcp.call("elicit-form-wizard")).text, /Nothing was saved/);
});
