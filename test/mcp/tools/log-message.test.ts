import assert from "node:assert/strict";
import { connect } from "../../../src/kit/testing.ts";
import { logMessage } from "../../../src/mcp/tools/log-message.ts";

Deno.test("log-message sends the message at its level", async () => {
  await using mcp = await connect([logMessage], { era: "2025" });
  const heard = Promise.withResolvers();
  mcp.client.setNotificationHandler("notifications/message", ({ params }) => heard.resolve(params));
  await mcp.call("log-message", { message: "Disk full", level: "error" });
  assert.deepEqual(await heard.promise, { level: "error", data: "Disk full" });
});
