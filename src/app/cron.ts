import { setTimeout as delay } from "node:timers/promises";
import { messageOf, SetupError } from "../kit/errors.ts";
import type { Server } from "../kit/features/server.ts";
import { logFailure } from "../kit/log.ts";
import type { Runtime } from "../kit/runtime.ts";
import { cleanUp } from "../kit/tasks/cleanup.ts";
import { tick } from "../kit/tasks/tick.ts";
import { forDenoCron } from "./crontab.ts";

// Deno skips a tick while the last one is still running, so none may last a minute.
const STAY_MS = 45_000;

/**
 * Registers the timed jobs. Deno Deploy finds only those that are registered while the main module
 * loads, so this takes the promise of a runtime, and must be called before the first `await`.
 */
export function registerCron(server: Server, started: Promise<Runtime>): void {
  const register = (name: string, cron: string, job: (runtime: Runtime) => unknown): void => {
    const run = async (): Promise<void> => {
      const runtime = await started;
      if (runtime.stopping.aborted) return;
      try {
        await job(runtime);
        // A platform that stops idle instances keeps this one up for as long as the job lasts.
        await runtime.worker.scan();
        await Promise.race([runtime.worker.idle(), delay(STAY_MS, null, { ref: false })]);
      } catch (error) {
        logFailure(runtime.log, `The cron job ${name} failed`, error);
      }
    };
    try {
      Deno.cron(name, forDenoCron(cron), run);
    } catch (error) {
      throw new SetupError(`The schedule "${cron}" cannot be used: ${messageOf(error)}`);
    }
  };

  register("cleanup-stale-tasks", "*/15 * * * *", (runtime) => cleanUp(runtime));
  const mayHaveTasks = server.features.some((one) => one.kind === "source" || Object(one).task);
  if (mayHaveTasks) register("run-due-tasks", "* * * * *", () => {});
  for (const schedule of server.features.filter((one) => one.kind === "schedule")) {
    register(schedule.name, schedule.cron, (runtime) => tick(runtime, schedule, Date.now()));
  }
}
