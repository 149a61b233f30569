import assert from "node:assert/strict";
import { connect } from "../../../src/kit/testing.ts";
import { delayedEcho } from "../../../src/mcp/tools/delayed-echo.ts";

Deno.test("delayed-echo gives the text after its delay", async () => {
  await using mcp = await connect([delayedEcho]);
  assert.equal((await mcp.call("delayed-echo", { text: "hi", delayMs: 10 })).text, "hi");
});
