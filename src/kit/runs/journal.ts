import type { Call } from "../call/pipeline.ts";
import { ownerKey } from "../features/access.ts";
import { fingerprint, randomId } from "../ids.ts";
import type { JsonObject } from "../json.ts";
import type { Runtime } from "../runtime.ts";
import type { Transaction } from "../store/store.ts";
import type { Lease } from "./lease.ts";
import { recordKey, type Run } from "./run.ts";

type Steps = [place: string, value: string][];

/** What tells one call from another of the same caller. */
export function fingerprintOf({ kind, name, args }: Call): string {
  return fingerprint([kind, name, args]);
}

/** What a run has done so far. Until its call first pauses, it is in memory alone. */
export class Journal {
  #steps = new Map<string, string>();
  #unsaved: Steps = [];
  #rival?: Promise<string | undefined>;

  private constructor(
    readonly runId: string,
    private findRival: () => Promise<string | undefined>,
    readonly lease?: Lease,
  ) {}

  static fresh(runtime: Runtime, call: Call): Journal {
    const { caller } = call.client;
    const findRival = (): Promise<string | undefined> =>
      runtime.runs.pending(ownerKey(caller), fingerprintOf(call));
    return new Journal(`${ownerKey(caller)}.${randomId()}`, findRival);
  }

  static async load({ store }: Runtime, lease: Lease): Promise<Journal> {
    const journal = new Journal(lease.run.id, () => Promise.resolve(undefined), lease);
    for await (const { value } of store.list<Steps>(`${recordKey("steps", journal.runId)}/`)) {
      for (const [place, step] of value) journal.#steps.set(place, step);
    }
    return journal;
  }

  get isTask(): boolean {
    return this.lease?.run.task !== undefined;
  }

  /**
   * The id of a run that is already pending for this very call. It is looked up when the handler
   * first needs the journal, so that a handler which never pauses never reads the store.
   */
  rival(): Promise<string | undefined> {
    return this.#rival ??= this.findRival();
  }

  step(place: string): string | undefined {
    return this.#steps.get(place);
  }

  answer(place: string): JsonObject | undefined {
    return this.lease?.run.questions[place]?.answer;
  }

  async record(place: string, value: string): Promise<void> {
    await this.lease?.commit((tx) => saveSteps(tx, this.lease!.run, [[place, value]]));
    if (!this.lease) this.#unsaved.push([place, value]);
    this.#steps.set(place, value);
  }

  /** Saves what was done before there was a run to keep it with. */
  saveWith(tx: Transaction, run: Run): void {
    if (this.#unsaved.length > 0) saveSteps(tx, run, this.#unsaved);
  }
}

function saveSteps(tx: Transaction, run: Run, steps: Steps): void {
  tx.set(`${recordKey("steps", run.id)}/${randomId()}`, steps, run.horizon);
}
