import { join } from "node:path";
import { TASKS_EXTENSION } from "../../src/kit/call/client.ts";
import { ROOT, startHttp } from "./process.ts";
import { until } from "./wait.ts";
import { post2026, replyOf } from "./wire.ts";

export const TASK_SERVER = join(ROOT, "test/support/task-server.ts");
export const WITH_TASKS = { extensions: { [TASKS_EXTENSION]: {} }, elicitation: {}, sampling: {} };

/** The task methods, over a function that sends a request and gives its JSON-RPC response. */
export function taskMethods(send) {
  const request = async (method, params) => {
    const { result, error } = await send(method, params);
    if (error) throw Object.assign(new Error(error.message), error);
    return result;
  };
  const get = (taskId) => request("tasks/get", { taskId });
  const call = (name, args = {}) => request("tools/call", { name, arguments: args });
  /** The task, once it has the given status, or else once it has ended. */
  const when = (taskId, status = /completed|failed|cancelled/) =>
    until(async () => {
      const task = await get(taskId);
      return task.status.match(status) && task;
    }, `the task to be ${status}`);
  return {
    request,
    call,
    get,
    when,
    start: async (name, args) => (await call(name, args)).taskId,
    text: async (taskId) => textOf(await when(taskId)),
  };
}

/** The text of a task's result, or of its failure. */
export function textOf({ result, error, status }) {
  return result?.content[0]?.text ?? error?.message ?? status;
}

/** The task methods of the server at `url`. */
export function tasksAt(url, options) {
  return taskMethods((method, params) =>
    replyOf(post2026(url, method, params, { capabilities: WITH_TASKS, ...options }))
  );
}

/** Starts a process of the task server. Its `tasks` are its task methods. */
export async function startTaskServer(options) {
  const server = await startHttp({ main: TASK_SERVER, ...options });
  return Object.assign(server, { tasks: tasksAt(server.url) });
}
