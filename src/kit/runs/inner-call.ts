import type { CallToolResult } from "@modelcontextprotocol/client";
import type { Outcome } from "../call/outcome.ts";
import { type Call, type Pass, runCall } from "../call/pipeline.ts";
import { RpcError, ToolError } from "../errors.ts";
import type { Pause } from "./run.ts";

const MAX_CALL_DEPTH = 16;

/** Runs a tool for `ctx.call`. Whatever fails, the calling handler sees a `ToolError`. */
export async function runInnerCall(
  pass: Pass,
  inner: Pick<Call, "name" | "args" | "journal">,
  prefix: string,
): Promise<{ result: CallToolResult } | { pause: Pause } | { interrupted: true }> {
  let depth = 0;
  const timeoutMs = pass.runtime.registry.lookUp("tool", inner.name)?.timeoutMs ?? 0;
  for (let waiting: Pass | undefined = pass; waiting; waiting = waiting.call.parent?.pass) {
    waiting.extraMs = Math.max(waiting.extraMs, timeoutMs);
    if (waiting.call.parent) depth++;
  }
  if (depth >= MAX_CALL_DEPTH) throw new ToolError(`Tools called tools ${depth} levels deep.`);
  let outcome: Outcome;
  try {
    const { runtime, call: { client } } = pass;
    outcome = await runCall(runtime, { ...inner, kind: "tool", client, parent: { pass, prefix } });
  } catch (error) {
    throw error instanceof RpcError ? new ToolError(error.message) : error;
  }
  if ("join" in outcome) throw new ToolError(`Only a client can call ${inner.name}.`);
  if ("error" in outcome) throw new ToolError(outcome.error.message);
  if (!("result" in outcome)) return outcome;
  // A tool's handler renders a tool's result.
  const result = outcome.result as CallToolResult;
  if (!result.isError) return { result };
  throw new ToolError(result.content.flatMap((b) => b.type === "text" ? b.text : []).join("\n"));
}
