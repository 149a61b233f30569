import type { Progress } from "../call/client.ts";
import { randomId } from "../ids.ts";
import type { Runtime } from "../runtime.ts";
import { isLive } from "../store/database.ts";
import type { Transaction } from "../store/store.ts";
import { prolong, recordKey, type Run } from "./run.ts";
import type { Edit } from "./runs.ts";

const PROGRESS_MS = 200;

interface Holder {
  token: string;
  until: number;
}

/** The sole right to execute a run. Every write made under it checks that it still holds. */
export class Lease {
  #lost = new AbortController();
  #renewal: ReturnType<typeof setInterval>;
  #unwatch: () => void;
  #progressTimer?: ReturnType<typeof setTimeout>;
  #progress?: Progress;

  private constructor(private runtime: Runtime, readonly run: Run, private token: string) {
    const renew = (): void => {
      // If the store is down, nobody else can claim the run either. The next try will tell.
      runtime.store.transact(async (tx) => {
        await this.#check(tx);
        hold(tx, runtime, run, token);
      }).catch(() => {});
    };
    this.#renewal = setInterval(renew, runtime.limits.maxLeaseMs / 4);
    this.#unwatch = runtime.runs.watch(
      run.id,
      () => void this.#check(runtime.store).catch(() => {}),
    );
  }

  /** Takes the run, unless it has ended, is held by another, or `isWanted` gives false. */
  static async claim(
    runtime: Runtime,
    id: string,
    isWanted: (run: Run) => boolean,
  ): Promise<Lease | undefined> {
    const token = randomId();
    const run = await runtime.runs.change(id, async (run, tx) => {
      if (run.ending || !isWanted(run) || await isHeld(tx, id)) return false;
      hold(tx, runtime, run, token);
      if (run.task) run.task.crashes++;
      const timeoutMs = runtime.registry.lookUp(run.kind, run.name)?.timeoutMs;
      prolong(run, runtime.limits, timeoutMs ?? runtime.limits.maxCallMs);
    });
    return run && new Lease(runtime, run, token);
  }

  /** Aborted when the lease is found to be lost. */
  get signal(): AbortSignal {
    return this.#lost.signal;
  }

  /** Throws unless the lease holds, and makes sure that it does at the commit too. */
  async check(tx: Transaction): Promise<void> {
    const { runtime, run, token } = this;
    const left = await this.#check(tx) - Date.now();
    // The timer's renewal waits its turn behind the run's writes, and there may be thousands.
    if (left < runtime.limits.maxLeaseMs / 2) hold(tx, runtime, run, token);
  }

  /** Writes a step. That is progress, so earlier crashes no longer count against the run. */
  async commit(write: (tx: Transaction) => void): Promise<void> {
    const { task } = this.run;
    if (task && task.crashes > 1) await this.#change((run) => void (run.task!.crashes = 1));
    if (task) task.crashes = 1;
    await this.runtime.store.transact(async (tx) => {
      await this.check(tx);
      write(tx);
    });
  }

  /** Stores a task's latest progress, a few times a second at most. */
  report(progress: Progress): void {
    this.#progress = progress;
    this.#progressTimer ??= setTimeout(() => {
      this.#progressTimer = undefined;
      this.#change(() => {}).catch(() => {});
    }, PROGRESS_MS);
  }

  /** Gives the run back, with a last edit. */
  async release(edit: Edit): Promise<void> {
    this.drop();
    await this.#change(async (run, tx) => {
      await edit(run, tx);
      if (run.task) run.task.crashes = 0;
      tx.delete(recordKey("lease", run.id));
    });
  }

  /** Stops renewing. Unless it was released, the lease then runs out. */
  drop(): void {
    clearInterval(this.#renewal);
    clearTimeout(this.#progressTimer);
    this.#unwatch();
  }

  /** Throws unless the lease holds. Gives the time at which it runs out. */
  async #check(reader: Pick<Transaction, "get">): Promise<number> {
    const holder = await reader.get<Holder>(recordKey("lease", this.run.id));
    if (holder?.token !== this.token) this.#lost.abort(new Error("The run's lease was lost."));
    if (this.run.task && !isLive(this.run)) this.#lost.abort(new Error("The task has expired."));
    this.signal.throwIfAborted();
    return holder!.until;
  }

  async #change(edit: Edit): Promise<void> {
    await this.runtime.runs.change(this.run.id, async (run, tx) => {
      await this.check(tx);
      const shown = run.task?.progress?.progress ?? -1;
      if (run.task && this.#progress && this.#progress.progress >= shown) {
        run.task.progress = this.#progress;
      }
      await edit(run, tx);
    });
  }
}

/** True while some process is executing the run. */
export async function isHeld(reader: Pick<Transaction, "get">, id: string): Promise<boolean> {
  return ((await reader.get<Holder>(recordKey("lease", id)))?.until ?? 0) > Date.now();
}

// The record outlives `until`: a holder that was merely slow keeps the run unless another took it.
function hold(tx: Transaction, { limits }: Runtime, run: Run, token: string): void {
  tx.set(recordKey("lease", run.id), { token, until: Date.now() + limits.maxLeaseMs }, run.horizon);
}
