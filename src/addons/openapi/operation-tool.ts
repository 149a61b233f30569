import { apiResult, callApi, type FeatureOptions, type Tool, tool } from "../../kit/mod.ts";
import type { Plan } from "./plan.ts";
import { buildRequest, type Target } from "./request.ts";

/** The tool that makes one operation's request. */
export function operationTool(options: FeatureOptions, plan: Plan, target: Target): Tool {
  const readOnlyHint = ["GET", "HEAD", "OPTIONS"].includes(plan.method);
  const idempotentHint = readOnlyHint || plan.method === "PUT" || plan.method === "DELETE";
  return tool({
    ...options,
    input: plan.input,
    annotations: { readOnlyHint, idempotentHint },
    async run(args, ctx) {
      const { url, init, secrets } = await buildRequest(plan, target, args, ctx);
      return apiResult(await callApi(ctx, url, init, secrets), `reply://${options.name}`);
    },
  });
}
