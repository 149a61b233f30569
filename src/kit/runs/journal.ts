import type { Call } from "../call/pipeline.ts";
import { ownerKey } from "../features/access.ts";
import { fingerprint, randomId } from "../ids.ts";
import type { JsonObject } from "../json.ts";
import type { Runtime } from "../runtime.ts";
import { inBatches } from "../store/batches.ts";
import type { Transaction } from "../store/store.ts";
import type { Lease } from "./lease.ts";
import { recordKey, type Run } from "./run.ts";
import { Turns } from "./turns.ts";

type Step = [place: string, value: string, turn: number];

/** What tells one call from another of the same caller. */
export function fingerprintOf({ kind, name, args }: Call): string {
  return fingerprint([kind, name, args]);
}

/** What a run has done so far. Until its call first pauses, it is in memory alone. */
export class Journal {
  #steps = new Map<string, Step>();
  #unsaved: Step[] = [];
  #turns = new Turns();
  #lastTurn = 0;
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
    for await (const { value } of store.list<Step[]>(`${recordKey("steps", journal.runId)}/`)) {
      for (const step of value) journal.#add(step);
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
    return this.#steps.get(place)?.[1];
  }

  answer(place: string): JsonObject | undefined {
    return this.lease?.run.questions[place]?.answer;
  }

  /**
   * Keeps what has happened at `place`, unless that is kept already, and waits for its turn to be
   * shown to the handler. For an answer or the end of a sleep, the turn is all there is to keep.
   */
  record(place: string, value: string): Promise<void> {
    const known = this.#steps.get(place);
    if (known) return this.#turns.take(known[2]);
    const step: Step = [place, value, this.#lastTurn + 1];
    const { lease } = this;
    this.#add(step);
    if (!lease) this.#unsaved.push(step);
    return this.#turns.take(step[2], lease?.commit((tx) => saveSteps(tx, lease.run, [step])));
  }

  /** Saves what was done before there was a run to keep it with. */
  saveWith(tx: Transaction, run: Run): void {
    const batches = inBatches(this.#unsaved, ([, value]) => value.length);
    for (const steps of batches) saveSteps(tx, run, steps);
  }

  #add(step: Step): void {
    this.#steps.set(step[0], step);
    this.#lastTurn = Math.max(this.#lastTurn, step[2]);
  }
}

function saveSteps(tx: Transaction, run: Run, steps: Step[]): void {
  tx.set(`${recordKey("steps", run.id)}/${randomId()}`, steps, run.horizon);
}
