import type { Client } from "../call/client.ts";
import { failure, type Outcome } from "../call/outcome.ts";
import { runCall } from "../call/pipeline.ts";
import { RpcError, ToolError } from "../errors.ts";
import type { Runtime } from "../runtime.ts";
import { Journal } from "./journal.ts";
import type { Lease } from "./lease.ts";
import { applyEnding, applyPause } from "./run.ts";

/** Replays a claimed run's handler from the top, stores how that came out, and lets the run go. */
export async function resume(runtime: Runtime, lease: Lease, client: Client): Promise<Outcome> {
  const { kind, name, args } = lease.run;
  let outcome: Outcome;
  try {
    const journal = await Journal.load(runtime, lease);
    outcome = await runCall(runtime, { kind, name, args: JSON.parse(args), client, journal });
  } catch (error) {
    if (!(error instanceof RpcError)) {
      lease.drop();
      throw error;
    }
    // The pipeline has checked access again, and the caller no longer has it.
    outcome = { error: error.fault };
  }
  await settle(runtime, lease, outcome, client);
  return outcome;
}

/** Stores an outcome and releases the lease. If that was lost, another has the last word. */
export async function settle(
  runtime: Runtime,
  lease: Lease,
  outcome: Outcome,
  client?: Client,
): Promise<void> {
  try {
    await lease.release((run) => {
      if (client && !run.task) run.can = client.can;
      if ("pause" in outcome) applyPause(run, outcome.pause, runtime.limits);
      if ("result" in outcome || "error" in outcome) applyEnding(run, outcome, runtime.limits);
    });
  } catch (error) {
    if (lease.signal.aborted) return;
    if (!(error instanceof ToolError)) throw error;
    const ending = failure(lease.run.kind, `The call ran, but cannot be kept. ${error.message}`);
    await lease.release((run) => applyEnding(run, ending, runtime.limits));
  }
}
