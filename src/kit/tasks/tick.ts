import { NO_ABILITIES } from "../call/client.ts";
import type { Call } from "../call/pipeline.ts";
import type { Caller } from "../features/access.ts";
import type { Schedule } from "../features/schedule.ts";
import { Journal } from "../runs/journal.ts";
import type { Runtime } from "../runtime.ts";
import { NO_CHANNEL } from "./worker.ts";

const MINUTE = 60_000;

/** The owner of scheduled tasks. */
export const scheduler: Caller = { id: "schedule", scopes: ["*"], claims: {} };

/** Starts a schedule's task for this tick, unless another instance has. */
export async function tick(runtime: Runtime, schedule: Schedule, now: number): Promise<void> {
  if (!runtime.sources.isOn(schedule.enabled)) return;
  // Clocks differ, so a tick that seems a few seconds early belongs to the coming minute.
  const key = `tick/${schedule.name}/${Math.floor((now + 10_000) / MINUTE)}`;
  const client = {
    caller: scheduler,
    era: "2025",
    can: NO_ABILITIES,
    channel: NO_CHANNEL,
  } as const;
  const call: Call = { kind: "tool", name: schedule.tool, args: schedule.args, client };
  const pause = { questions: {}, background: true };
  await runtime.runs.create(call, Journal.fresh(runtime, call), pause, async (tx) => {
    if (await tx.get(key)) return false;
    tx.set(key, true, now + 60 * MINUTE);
    return true;
  });
}
