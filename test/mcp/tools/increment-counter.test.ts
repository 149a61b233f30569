import assert from "node:assert/strict";
import { connect } from "../../../src/kit/testing.ts";
import { incrementCounter } from "../../../src/mcp/tools/increment-counter.ts";

Deno.test("increment-counter adds to a counter that callers share", async () => {
  await using mcp = await connect([incrementCounter]);
  await using other = await connect([incrementCounter], {
    store: mcp.store,
    caller: { id: "bob", scopes: ["counter:write"] },
  });
  await Promise.all([mcp.call("increment-counter"), other.call("increment-counter", { delta: 5 })]);
  const { structuredContent } = await mcp.call("increment-counter", { delta: 2 });
  assert.deepEqual(structuredContent, { value: 8, delta: 2, uri: "counter://value" });
});

Deno.test("increment-counter is not for a caller without its scope", async () => {
  await using mcp = await connect([incrementCounter], { caller: { id: "bob" } });
  await assert.rejects(mcp.call("increment-counter"), /Unknown tool/);
});
