import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { service } from "../../src/kit/mod.ts";
import { connectTool } from "../support/one-tool.ts";

Deno.test("a service that is still starting at shutdown is stopped too", async () => {
  const stopped = [];
  const slow = service(async ({ onStop }) => {
    await delay(200);
    onStop(() => stopped.push("slow"));
  });
  const mcp = await connectTool({ run: (_, ctx) => void ctx.use(slow) });
  await mcp.call("it");
  await mcp.close();
  assert.deepEqual(stopped, ["slow"]);
});
