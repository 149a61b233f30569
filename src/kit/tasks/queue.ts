import type { Run } from "../runs/run.ts";
import type { Store } from "../store/store.ts";

const QUEUE = "due/";

/** A task's entry in the queue. Entries sort by time, so sleeping tasks cost a worker nothing. */
export interface Due {
  key: string;
  runId: string;
  tool: string;
  at: number;
}

/** The entry that a run has in the queue, if it is a task that has not ended. */
export function dueEntry({ id, name, task, ending }: Run): Due | undefined {
  if (!task || ending) return undefined;
  const key = `${QUEUE}${String(task.dueAt).padStart(16, "0")}/${id}`;
  return { key, runId: id, tool: name, at: task.dueAt };
}

/** The queue, earliest first, from just past the key `after`. */
export async function* readQueue(store: Store, after?: string): AsyncIterable<Due> {
  for await (const { key, value: tool } of store.list<string>(QUEUE, after)) {
    const [, at, runId] = key.split("/");
    yield { key, runId, tool, at: Number(at) };
  }
}
