import { type FeatureOptions, type Tool, tool, ToolError } from "../../kit/mod.ts";
import type { Plan } from "./plan.ts";
import { readReply } from "./reply.ts";
import { buildRequest, type Target } from "./request.ts";

/** The tool that makes one operation's request. */
export function operationTool(options: FeatureOptions, plan: Plan, target: Target): Tool {
  const readOnlyHint = ["GET", "HEAD", "OPTIONS"].includes(plan.method);
  const idempotentHint = readOnlyHint || plan.method === "PUT" || plan.method === "DELETE";
  return tool({
    ...options,
    input: plan.input,
    annotations: { readOnlyHint, idempotentHint },
    allowHosts: [target.baseUrl],
    async run(args, ctx) {
      const [url, init] = await buildRequest(plan, target, args, ctx);
      try {
        return await readReply(await ctx.fetch(url, init), url);
      } catch (error) {
        if (!(error instanceof TypeError)) throw error;
        // A network error's own text has the whole URL, and so may have a key in it.
        const advice = readOnlyHint ? "Try again later." : "Check for an effect before you retry.";
        throw new ToolError(`The API at ${url.host} could not be reached, or broke off. ${advice}`);
      }
    },
  });
}
