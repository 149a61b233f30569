import type { JsonObject } from "../json.ts";
import { requestsFor } from "../runs/dialog.ts";
import { hostCanAsk, isForUser } from "../runs/question.ts";
import { endingOf, type Run, unanswered } from "../runs/run.ts";
import type { Runtime } from "../runtime.ts";

/** A task's id, times and progress, as the tasks extension words them. */
export function taskSummary(run: Run): JsonObject {
  const { progress, total, message } = run.task?.progress ?? {};
  const count = progress === undefined ? undefined : `${progress}${total ? ` of ${total}` : ""}`;
  return {
    taskId: run.id,
    status: "working",
    statusMessage: message ?? count,
    createdAt: new Date(run.createdAt).toISOString(),
    lastUpdatedAt: new Date(run.updatedAt).toISOString(),
    ttlMs: run.expiresAt - run.createdAt,
    // A young task is likely to end soon.
    pollIntervalMs: Math.round(Math.min(Math.max((Date.now() - run.createdAt) / 4, 50), 5000)),
  };
}

/** The whole state of a task: its summary, with its questions or its ending. */
export async function taskView(runtime: Runtime, run: Run): Promise<JsonObject> {
  const summary = taskSummary(run);
  const ending = endingOf(run);
  if (run.task?.cancelled) return { ...summary, status: "cancelled" };
  if (ending && "error" in ending) {
    return { ...summary, status: "failed", statusMessage: ending.error.message, ...ending };
  }
  if (ending) {
    return {
      ...summary,
      status: "completed",
      result: { resultType: "complete", ...ending.result },
    };
  }
  const open = unanswered(run);
  const forHost = open.filter((question) => hostCanAsk(question, run.can));
  if (forHost.length > 0) {
    const inputRequests = await requestsFor(runtime, run, forHost);
    return { ...summary, status: "input_required", inputRequests };
  }
  if (!open.some(isForUser)) return summary;
  return { ...summary, statusMessage: `Waiting for the user at ${await runtime.env.link(run)}` };
}
