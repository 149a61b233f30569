import assert from "node:assert/strict";
import { connect } from "../../../src/kit/testing.ts";
import { notifyListChanged } from "../../../src/mcp/tools/notify-list-changed.ts";

Deno.test("notify-list-changed tells clients which list to fetch", async () => {
  await using mcp = await connect([notifyListChanged], { era: "2025" });
  const heard = Promise.withResolvers();
  mcp.client.fallbackNotificationHandler = ({ method }) => heard.resolve(method);
  await mcp.call("notify-list-changed", { target: "resources" });
  assert.equal(await heard.promise, "notifications/resources/list_changed");
});
