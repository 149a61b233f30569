import { isDeepStrictEqual } from "node:util";
import { type Client, sendProgress } from "../call/client.ts";
import { type Ending, failure } from "../call/outcome.ts";
import { ErrorCode, RpcError } from "../errors.ts";
import { toBlock } from "../features/content.ts";
import type { Runtime } from "../runtime.ts";
import { JOB_TOOL } from "../tasks/job-tool.ts";
import { taskSummary } from "../tasks/task-view.ts";
import { Dialog } from "./dialog.ts";
import { Lease } from "./lease.ts";
import { isForUser } from "./question.ts";
import { resume } from "./resume.ts";
import { endingOf, type Run, unanswered } from "./run.ts";

// Changes wake a follower at once. This is for the one change that nobody announces: a crash.
const RECHECK_MS = 1000;

/**
 * Stays with a run on a client's behalf, putting its questions and resuming it, until there is
 * something to reply: its result, its questions, a task, or word of how to come back for it.
 */
export async function follow(
  runtime: Runtime,
  client: Client,
  first: Run | undefined,
  startedAt: number,
): Promise<Ending> {
  if (!first) throw expired();
  if (first.task && client.can.tasks && !first.ending) {
    // A run that began with a question is pending. With the task's id, the client needs no repeat.
    const isHandedOver = first.rounds.length > 0 && !client.channel.signal.aborted;
    if (isHandedOver) await runtime.runs.endPending(first);
    return { result: { resultType: "task", ...taskSummary(first) } };
  }
  const { runs, limits, stopping } = runtime;
  const { channel } = client;
  const dialog = new Dialog(runtime, client, first);
  const timeoutMs = runtime.registry.lookUp(first.kind, first.name)?.timeoutMs ?? limits.maxCallMs;
  channel.resumable?.bind(first.id);
  const { signal, dropped } = channel;
  using changes = watchChanges(runtime, first.id, [stopping, signal, dropped]);

  for (let replayed = false;;) {
    const run = await runs.get(first.id);
    if (!run) throw expired();
    dialog.update(run);
    if (run.task?.progress) sendProgress(client, run.task.progress);
    const isTakenOver = await channel.resumable?.isCurrent() === false;
    if (run.task && !isTakenOver && (signal.aborted || dropped?.aborted)) {
      // A client that has gone has no handle, and its retry must not start the job a second time.
      await runs.makePending(run);
      // If it resumes the stream instead, the result is delivered there.
      if (!signal.aborted) channel.resumable?.handOver();
      return cancelled(run);
    }
    if (run.ending && !isTakenOver) return await deliver(runtime, client, run);
    if (run.task && client.can.tasks) return await follow(runtime, client, run, startedAt);
    if (signal.aborted || isTakenOver) return cancelled(run);

    // A handler may ask another client other things, so it is replayed for that client, too.
    const isReady = (run: Run): boolean =>
      !run.task &&
      (unanswered(run).length === 0 || (!replayed && !isDeepStrictEqual(run.can, client.can)));
    const lease = !stopping.aborted && isReady(run) && await Lease.claim(runtime, run.id, isReady);
    if (lease) {
      replayed = true;
      const outcome = await resume(runtime, lease, client);
      if (!("interrupted" in outcome) || stopping.aborted) continue;
      // After a cancellation, a new call must ask again, not act on the earlier yes.
      if (signal.aborted) await runs.endPending(run);
      return failure(run.kind, "The call was interrupted, so its outcome is unknown.");
    }

    const next = await dialog.put(run);
    if (next !== "wait" && next !== "link") return next;
    const left = startedAt + (run.task ? limits.maxTaskWaitMs : timeoutMs) - Date.now();
    if (next === "wait" && stopping.aborted) channel.resumable?.handOver();
    if (next === "link" || left <= 0 || stopping.aborted) return await notYet(runtime, run);
    await changes.next(Math.min(left, RECHECK_MS));
  }
}

async function deliver({ runs }: Runtime, client: Client, run: Run): Promise<Ending> {
  // A client that has gone did not get the result, so it may still call again for it.
  if (!client.channel.signal.aborted) await runs.endPending(run);
  const ending = endingOf(run)!;
  const isJobFailure = run.task && "error" in ending && ending.error.code === ErrorCode.internal;
  return isJobFailure ? failure(run.kind, ending.error.message) : ending;
}

/** Tells the model that the call is not over, and how to come back for it. */
async function notYet(runtime: Runtime, run: Run): Promise<Ending> {
  if (run.task) await runtime.runs.makePending(run);
  const again = run.task
    ? `call ${JOB_TOOL} with {"id":"${run.id}"} for the result`
    : "repeat this call with the same arguments";
  const question = unanswered(run).find(isForUser);
  const { message = "" } = run.task?.progress ?? {};
  const text = question
    ? `Not done yet: the user must answer a question: ${
      JSON.stringify(question.params.message)
    }\n` +
      `Give the user this link, and do not open it yourself: ${await runtime.env.link(run)}\n` +
      `Once they have answered, ${again}.`
    : `Not done yet: the job is still running${message && ` (${message})`}. In a while, ${again}.`;
  // Strict clients demand structured content from a tool with an output, unless it is an error.
  const needsError = run.kind !== "tool" ||
    runtime.registry.tools.get(run.name)?.listing.outputSchema !== undefined;
  return needsError ? failure(run.kind, text) : { result: { content: [toBlock(text)] } };
}

function watchChanges(
  { runs, inFlight }: Runtime,
  id: string,
  signals: (AbortSignal | undefined)[],
): Disposable & { next(timeoutMs: number): Promise<void> } {
  let change = Promise.withResolvers<void>();
  const wake = (): void => change.resolve();
  const unwatch = runs.watch(id, wake);
  inFlight.following++;
  for (const signal of signals) signal?.addEventListener("abort", wake);
  return {
    async next(timeoutMs) {
      const timer = setTimeout(wake, timeoutMs);
      await change.promise;
      clearTimeout(timer);
      change = Promise.withResolvers();
    },
    [Symbol.dispose]() {
      unwatch();
      inFlight.following--;
      for (const signal of signals) signal?.removeEventListener("abort", wake);
    },
  };
}

function cancelled({ kind }: Run): Ending {
  return failure(kind, "The call was cancelled.");
}

function expired(): RpcError {
  return new RpcError(ErrorCode.invalidParams, "The call has expired. Start it again.");
}
