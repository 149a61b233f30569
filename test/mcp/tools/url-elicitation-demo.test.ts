import assert from "node:assert/strict";
import { connect } from "../../../src/kit/testing.ts";
import { urlElicitationDemo } from "../../../src/mcp/tools/url-elicitation-demo.ts";

Deno.test("url-elicitation-demo tells the model the secret's length alone", async () => {
  await using mcp = await connect([urlElicitationDemo], { answers: [{ secret: "hunter2" }] });
  assert.equal(
    (await mcp.call("url-elicitation-demo", { label: "mail" })).text,
    "Got 7 characters for mail.",
  );
});
