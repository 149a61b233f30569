import { z } from "zod";
import { RpcError, ToolError } from "../../src/kit/mod.ts";
import { openTool } from "../support/features.ts";
import { askName } from "./questions.ts";

const job = (name, run, options) =>
  openTool(name, run, { task: true, input: z.looseObject({}), ...options });

export const taskFeatures = [
  openTool("greet", ({ name }) => `Hello, ${name}!`, { input: z.object({ name: z.string() }) }),
  job("slow_compute", async ({ seconds = 0 }, ctx) => {
    await ctx.sleep(seconds * 1000);
    return `Computed for ${seconds} s.`;
  }),
  job("failing_job", () => {
    throw new ToolError("This job always fails.");
  }, { task: "required" }),
  job("protocol_error_job", () => {
    throw new RpcError(-32603, "This job always breaks.");
  }),
  job(
    "confirm_delete",
    async ({ filename }, ctx) => await ctx.confirm(`Delete ${filename}?`) ? "Deleted." : "Kept.",
  ),
  job("multi_input", (_, ctx) => Promise.all([askName(ctx), ctx.confirm("Go on?")])),
  job("test_tool_with_task", async (_, ctx) => {
    const answer = await askName(ctx);
    await ctx.background();
    return `Hello, ${answer?.name}!`;
  }, { task: "manual" }),
];
