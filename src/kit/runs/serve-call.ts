import { type Ending, failure, type Outcome, outcomeOfError } from "../call/outcome.ts";
import { type Call, runCall } from "../call/pipeline.ts";
import { ErrorCode, RpcError } from "../errors.ts";
import { isObject, type JsonObject } from "../json.ts";
import type { MaybePromise } from "../maybe-promise.ts";
import type { Runtime } from "../runtime.ts";
import { JOB_TOOL } from "../tasks/job-tool.ts";
import { follow } from "./follow.ts";
import { fingerprintOf } from "./journal.ts";
import { takeResponse } from "./question.ts";
import type { Run } from "./run.ts";

/** Answers a client's call, whether that takes one pass, several, or a task. */
export function serveCall(runtime: Runtime, call: Call, params: JsonObject): MaybePromise<Ending> {
  if ((params.requestState ?? null) !== null) return continueRun(runtime, call, params);
  const startedAt = Date.now();
  const outcome = runCall(runtime, call);
  const finish = (outcome: Outcome): MaybePromise<Ending> =>
    "result" in outcome || "error" in outcome
      ? outcome
      : takeUp(runtime, call, outcome, params.inputResponses, startedAt);
  return outcome instanceof Promise ? outcome.then(finish) : finish(outcome);
}

async function takeUp(
  runtime: Runtime,
  call: Call,
  outcome: Exclude<Outcome, Ending>,
  responses: unknown,
  startedAt: number,
): Promise<Ending> {
  const { runs } = runtime;
  if ("interrupted" in outcome) {
    return failure(call.kind, "The call was interrupted, so its outcome is unknown.");
  }
  let run: Run | undefined;
  try {
    run = "join" in outcome
      ? await runs.join(outcome.join)
      : await runs.create(call, outcome.journal, outcome.pause);
  } catch (error) {
    // Only a handler of the kit's own throws `Join`.
    return outcomeOfError(runtime, call, error) as Ending;
  }
  if (run && isObject(responses)) {
    // With no state there is no proof that a question was shown, so its author must have named it.
    run = await runs.answer(run.id, (question) => {
      if (question.named) takeResponse(question, responses[question.key]);
    }) ?? run;
  }
  return await follow(runtime, call.client, run, startedAt);
}

/** A 2026 client is back with answers. Sending them twice gives the same reply, and acts once. */
async function continueRun(runtime: Runtime, call: Call, params: JsonObject): Promise<Ending> {
  const { runs, registry } = runtime;
  const startedAt = Date.now();
  registry.find(call.kind, call.name, call.client.caller);
  const state = typeof params.requestState === "string" ? params.requestState : "";
  const [id, round = ""] = state.split(/~(.*)/s);
  const run = await runs.owned(call.client.caller, id);
  const isSameCall = call.kind === "tool" && call.name === JOB_TOOL
    ? Object(call.args).id === id
    : run?.fingerprint === fingerprintOf(call);
  if (!run?.rounds.includes(round) || !isSameCall) {
    throw new RpcError(
      ErrorCode.invalidParams,
      "The requestState has expired, or belongs to another call. Call again without it.",
    );
  }
  const responses = Object(params.inputResponses);
  const answered = await runs.answer(id, (question, now) => {
    if (round === now.rounds.at(-1)) takeResponse(question, responses[question.key]);
  });
  return await follow(runtime, call.client, answered ?? await runs.get(id), startedAt);
}
