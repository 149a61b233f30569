import assert from "node:assert/strict";
import { connect } from "../../../src/kit/testing.ts";
import { counterValue } from "../../../src/mcp/resources/counter-value.ts";
import { incrementCounter } from "../../../src/mcp/tools/increment-counter.ts";

Deno.test("counter-value starts at 0, and tells a subscriber of a change", async () => {
  await using mcp = await connect([counterValue, incrementCounter], { era: "2025" });
  assert.equal(await mcp.read("counter://value"), '{"value":0}');
  const heard = Promise.withResolvers();
  mcp.client.setNotificationHandler(
    "notifications/resources/updated",
    ({ params }) => heard.resolve(params.uri),
  );
  await mcp.client.subscribeResource({ uri: "counter://value" });
  await mcp.call("increment-counter");
  assert.equal(await mcp.read(await heard.promise), '{"value":1}');
});
