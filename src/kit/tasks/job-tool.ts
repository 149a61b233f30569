import { z } from "zod";
import { Join } from "../call/outcome.ts";
import { ToolError } from "../errors.ts";
import { type Tool, tool } from "../features/tool.ts";
import type { Runtime } from "../runtime.ts";

export const JOB_TOOL = "check-job";

/** The tool through which a client without the tasks extension gets at a task. */
export function jobTool({ runs }: Runtime): Tool {
  return tool({
    name: JOB_TOOL,
    description: "Wait for a background job, or cancel it. Use it when another tool says that " +
      "its job is still running; it starts nothing itself. Returns the job's result, or says " +
      "that the job is not done yet.",
    access: "open",
    input: z.object({
      id: z.string().describe("The job id that the other tool gave"),
      cancel: z.boolean().default(false).describe("Stop the job instead of waiting for it"),
    }),
    async run({ id, cancel }, ctx) {
      const run = await runs.owned(ctx.caller, id);
      if (!run?.task) throw new ToolError("You have no job with that id. It may have expired.");
      if (cancel) await runs.cancel(id);
      if (cancel && (await runs.get(id))?.task?.cancelled) return "The job was cancelled.";
      throw new Join(id);
    },
  });
}
