import { z } from "zod";
import { TASKS_EXTENSION } from "../call/client.ts";
import type { Ending } from "../call/outcome.ts";
import { MissingCapability } from "../errors.ts";
import { takeResponse } from "../runs/question.ts";
import type { Run } from "../runs/run.ts";
import type { Runtime } from "../runtime.ts";
import { taskView } from "../tasks/task-view.ts";
import type { Request } from "./envelope.ts";
import { invalidParam, paramsOf, textParam } from "./params.ts";

const updateParams = z.object({ inputResponses: z.record(z.string(), z.unknown()).default({}) });

export async function getTask(runtime: Runtime, request: Request): Promise<Ending> {
  return { result: await taskView(runtime, await ownTask(runtime, request)) };
}

export async function updateTask(runtime: Runtime, request: Request): Promise<Ending> {
  const { id } = await ownTask(runtime, request);
  const { inputResponses } = paramsOf(request, updateParams);
  await runtime.runs.answer(id, (question) => takeResponse(question, inputResponses[question.key]));
  return { result: {} };
}

export async function cancelTask(runtime: Runtime, request: Request): Promise<Ending> {
  await runtime.runs.cancel((await ownTask(runtime, request)).id);
  return { result: {} };
}

export function needTasks({ can }: Request): void {
  if (can.tasks) return;
  throw new MissingCapability("the tasks extension", { extensions: { [TASKS_EXTENSION]: {} } });
}

async function ownTask({ runs }: Runtime, request: Request): Promise<Run> {
  needTasks(request);
  const run = await runs.owned(request.caller, textParam(request, "taskId"));
  if (run?.task) return run;
  throw invalidParam("taskId", "no such task; it may have expired");
}
