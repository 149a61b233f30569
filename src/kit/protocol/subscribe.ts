import { z } from "zod";
import { notification } from "../call/client.ts";
import type { Ending } from "../call/outcome.ts";
import { mayUse } from "../features/access.ts";
import { nameLimit } from "../limits.ts";
import { logFailure } from "../log.ts";
import type { Runtime } from "../runtime.ts";
import { LISTS } from "../subscriptions.ts";
import { taskView } from "../tasks/task-view.ts";
import type { Request } from "./envelope.ts";
import { checkUri } from "./feature-methods.ts";
import { capabilitiesOf } from "./lifecycle.ts";
import { invalidParam, paramsOf, textParam } from "./params.ts";
import { needTasks } from "./task-methods.ts";

/** 2025: the session remembers the URI, and its stream carries the changes. */
export async function subscribe(runtime: Runtime, request: Request): Promise<Ending> {
  const uri = checkUri(textParam(request, "uri"));
  runtime.registry.find("resource", uri, request.caller);
  if (!request.channel.session) throw invalidParam("session", "send initialize first");
  await request.channel.session.update(({ uris }) => checkCount(runtime, uris.add(uri).size));
  return { result: {} };
}

export async function unsubscribe(_runtime: Runtime, request: Request): Promise<Ending> {
  const uri = textParam(request, "uri");
  await request.channel.session?.update(({ uris }) => uris.delete(uri));
  return { result: {} };
}

const listenParams = z.object({
  notifications: z.object({
    toolsListChanged: z.boolean().optional(),
    promptsListChanged: z.boolean().optional(),
    resourcesListChanged: z.boolean().optional(),
    resourceSubscriptions: z.array(z.string()).optional(),
    taskIds: z.array(z.string()).optional(),
  }),
});

/** 2026: the request stays open, and its own stream carries the changes. */
export async function listen(runtime: Runtime, request: Request): Promise<Ending> {
  const { registry, subscriptions, runs, stopping } = runtime;
  const { caller, channel } = request;
  const wanted = paramsOf(request, listenParams).notifications;
  const { resourceSubscriptions = [], taskIds = [] } = wanted;
  checkCount(runtime, resourceSubscriptions.length + taskIds.length);
  if (wanted.taskIds) needTasks(request);
  subscriptions.checkRoom(caller);

  const offered = capabilitiesOf(runtime);
  const lists = LISTS.filter((list) => wanted[`${list}ListChanged`] && offered[list]);
  const uris = new Set(resourceSubscriptions.filter((uri) => {
    const resource = registry.lookUp("resource", checkUri(uri));
    return resource && mayUse(caller, resource.access);
  }));
  const owned = await Promise.all([...new Set(taskIds)].map((id) => runs.owned(caller, id)));
  const tasks = owned.flatMap((run) => run?.task ? run.id : []);

  const _meta = { "io.modelcontextprotocol/subscriptionId": request.id };
  const send = (method: string, params: object): void =>
    channel.send(notification(method, { ...params, _meta }));
  send("notifications/subscriptions/acknowledged", {
    notifications: {
      ...Object.fromEntries(lists.map((list) => [`${list}ListChanged`, true])),
      resourceSubscriptions: wanted.resourceSubscriptions && [...uris],
      taskIds: wanted.taskIds && tasks,
    },
  });
  const stops = [
    subscriptions.add({ caller, lists, uris, send }),
    ...tasks.map((id) => watchTask(runtime, id, (view) => send("notifications/tasks", view))),
  ];
  const ended = AbortSignal.any([channel.signal, stopping]);
  if (!ended.aborted) await new Promise((resolve) => ended.addEventListener("abort", resolve));
  for (const stop of stops) stop();
  return { result: { _meta } };
}

/** Sends the task's state now, and again whenever it is different. */
function watchTask(runtime: Runtime, id: string, send: (view: object) => void): () => void {
  let last: string | undefined;
  let turn = Promise.resolve();
  const look = (): void => {
    turn = turn.then(async () => {
      const run = await runtime.runs.get(id);
      const view = run && await taskView(runtime, run);
      const state = JSON.stringify([view?.status, view?.statusMessage, view?.inputRequests]);
      if (view && state !== last) send(view);
      last = state;
    }).catch((error) => void logFailure(runtime.log, "A task's state could not be sent", error));
  };
  look();
  return runtime.runs.watch(id, look);
}

function checkCount({ limits }: Runtime, count: number): void {
  if (count <= limits.maxSubscriptions) return;
  throw invalidParam("subscriptions", `too many (${nameLimit(limits, "maxSubscriptions")})`);
}
