import { ErrorCode } from "../errors.ts";
import { fingerprint } from "../ids.ts";
import { isHeld } from "../runs/lease.ts";
import { applyEnding } from "../runs/run.ts";
import type { Runtime } from "../runtime.ts";
import { readQueue } from "./queue.ts";

const GRACE_MS = 15 * 60_000;
const WORKERS = "workers/";

/** Lets other instances know which tools this one can run, for as long as a task would wait. */
export async function advertiseTools({ store, registry }: Runtime): Promise<void> {
  const tools = [...registry.tools.keys()];
  await store.set(WORKERS + fingerprint(tools), tools, Date.now() + GRACE_MS);
}

/** Fails the tasks that no instance has been able to run, and frees what has expired. */
export async function cleanUp(runtime: Runtime): Promise<void> {
  const { store, runs, registry, limits } = runtime;
  const advertised = await Array.fromAsync(store.list<string[]>(WORKERS), ({ value }) => value);
  const available = new Set([...registry.tools.keys(), ...advertised.flat()]);
  for await (const { runId, tool, at } of readQueue(store)) {
    if (at > Date.now() - GRACE_MS) break;
    if (available.has(tool)) continue;
    await runs.change(runId, async (run, tx) => {
      if (run.ending || await isHeld(tx, runId)) return false;
      const message = `The task was given up: no running instance has the tool "${tool}".`;
      applyEnding(run, { error: { code: ErrorCode.internal, message } }, limits);
    });
  }
  await store.database.sweep();
}
