import { failure } from "../call/outcome.ts";
import type { Call } from "../call/pipeline.ts";
import { type Caller, mayUse, ownerKey } from "../features/access.ts";
import { TRAIL } from "../features/source.ts";
import { logFailure } from "../log.ts";
import { ownedBy } from "../quota.ts";
import type { Runtime } from "../runtime.ts";
import type { Transaction } from "../store/store.ts";
import { type Due, dueEntry } from "../tasks/queue.ts";
import { fingerprintOf, type Journal } from "./journal.ts";
import { isHeld } from "./lease.ts";
import type { Question } from "./question.ts";
import {
  applyEnding,
  applyPause,
  horizonFrom,
  isRunId,
  ownerOf,
  type Pause,
  prolong,
  recordKey,
  type Run,
  unanswered,
} from "./run.ts";

/** Changes a run in place. Returning false leaves the store as it was. */
export type Edit = (run: Run, tx: Transaction) => Promise<boolean | void> | boolean | void;

/** The stored runs. Every change passes through here, which keeps the indexes true. */
export class Runs {
  #watchers = new Map<string, Set<() => void>>();

  constructor(private runtime: Runtime) {
    runtime.feed.on("run", ({ subject }) => this.#wake(subject));
  }

  async get(id: unknown): Promise<Run | undefined> {
    return isRunId(id) ? await this.runtime.store.get<Run>(recordKey("run", id)) : undefined;
  }

  /** The run, if it is `caller`'s and they may still use its feature. */
  async owned(caller: Caller, id: unknown): Promise<Run | undefined> {
    const run = isRunId(id) && ownerOf(id) === ownerKey(caller) ? await this.get(id) : undefined;
    const access = run && this.runtime.registry.lookUp(run.kind, run.name)?.access;
    return mayUse(caller, access ?? "open") ? run : undefined;
  }

  /** The id of the run that a repeat of this call should join. */
  async pending(
    owner: string,
    fingerprint: string,
    reader: Pick<Transaction, "get"> = this.runtime.store,
  ): Promise<string | undefined> {
    const id = await reader.get<string>(pendingKey(owner, fingerprint));
    const run = id && await reader.get<Run>(recordKey("run", id));
    if (!run || run.task?.cancelled) return undefined;
    const isStale = run.ending && Date.now() - run.updatedAt > this.runtime.limits.maxQuestionMs;
    return isStale ? undefined : id;
  }

  /**
   * Stores a call that has paused, and returns its run. `isFirst` runs in the same transaction,
   * and if it gives false, nothing is stored.
   */
  async create(
    call: Call,
    journal: Journal,
    pause: Pause,
    isFirst?: (tx: Transaction) => Promise<boolean>,
  ): Promise<Run | undefined> {
    const { store, quota, limits } = this.runtime;
    const { caller, era, can } = call.client;
    const meta = call.meta ?? call.client.meta;
    await quota.admitRun(ownerKey(caller));
    const now = Date.now();
    const run: Run = {
      id: journal.runId,
      owner: { id: caller.id, scopes: caller.scopes, claims: structuredClone(caller.claims) },
      kind: call.kind,
      name: call.name,
      args: JSON.stringify(call.args),
      fingerprint: fingerprintOf(call),
      era,
      can,
      meta: {
        traceparent: meta?.traceparent,
        tracestate: meta?.tracestate,
        [TRAIL]: meta?.[TRAIL],
      },
      createdAt: now,
      updatedAt: now,
      expiresAt: now,
      horizon: horizonFrom(now, limits),
      questions: {},
      open: [],
      rounds: [],
    };
    applyPause(run, pause, limits);
    const stored = await store.transact(async (tx) => {
      if (isFirst && !await isFirst(tx)) return undefined;
      if (!run.task) {
        const rival = await this.pending(ownerOf(run.id), run.fingerprint, tx);
        if (rival) return await tx.get<Run>(recordKey("run", rival));
        point(tx, run);
      }
      journal.saveWith(tx, run);
      save(tx, run);
      return run;
    });
    if (stored === run) this.#offer(run);
    return stored;
  }

  /** Edits a run atomically. Returns it as it then is, or nothing if there was no edit. */
  async change(id: string, edit: Edit): Promise<Run | undefined> {
    const run = await this.runtime.store.transact(async (tx) => {
      const run = await tx.get<Run>(recordKey("run", id));
      if (!run) return undefined;
      const before = { due: dueEntry(run), expiresAt: run.expiresAt };
      if (await edit(run, tx) === false) return undefined;
      run.updatedAt = Date.now();
      save(tx, run, before);
      return run;
    });
    if (!run) return undefined;
    this.#wake(id);
    this.runtime.feed.publish("run", id);
    this.#offer(run);
    if (run.ending) await this.#dropSteps(id);
    return run;
  }

  /** Lets `respond` at each question that is still open. The first answer to each one stands. */
  answer(id: string, respond: (question: Question, run: Run) => void): Promise<Run | undefined> {
    return this.change(id, (run) => {
      const open = unanswered(run);
      // A run that is not a task expires with its question.
      if (open.length === 0 || (run.task && Date.now() > run.answerBy!)) return false;
      const before = JSON.stringify(open);
      for (const question of open) respond(question, run);
      if (JSON.stringify(open) === before) return false;
      prolong(run, this.runtime.limits);
      if (run.task && unanswered(run).length === 0) run.task.dueAt = Date.now();
    });
  }

  /**
   * The run, for a new call that joins it. A host closes its dialog when it drops a call, and that
   * is no answer to the next one, so such a question is open again.
   */
  async join(id: string): Promise<Run | undefined> {
    const reopened = await this.change(id, async (run, tx) => {
      const closed = run.open.map((place) => run.questions[place])
        .filter(({ answer }) => answer?.action === "cancel");
      if (run.task || closed.length === 0 || await isHeld(tx, id)) return false;
      for (const question of closed) delete question.answer;
    });
    return reopened ?? await this.get(id);
  }

  /** Ends a task. Its worker, if it has one, loses the lease and can write no more. */
  async cancel(id: string): Promise<void> {
    await this.change(id, (run, tx) => {
      if (!run.task || run.ending) return false;
      run.task.cancelled = true;
      applyEnding(run, failure("tool", "The job was cancelled."), this.runtime.limits);
      tx.delete(recordKey("lease", id));
    });
  }

  /** From now on, a repeat of the run's call joins it. */
  async makePending(run: Run): Promise<void> {
    await this.runtime.store.transact((tx) => point(tx, run));
  }

  /** From now on, a repeat of the run's call starts afresh. */
  async endPending(run: Run): Promise<void> {
    const key = pendingKey(ownerOf(run.id), run.fingerprint);
    await this.runtime.store.transact(async (tx) => {
      if (await tx.get(key) === run.id) tx.delete(key);
    });
  }

  /** Calls `onChange` when the run may have changed, in any process. Returns the way to stop. */
  watch(id: string, onChange: () => void): () => void {
    const watchers = this.#watchers.get(id) ?? new Set();
    this.#watchers.set(id, watchers.add(onChange));
    return () => {
      if (watchers.delete(onChange) && watchers.size === 0) this.#watchers.delete(id);
    };
  }

  #wake(id: string): void {
    for (const onChange of this.#watchers.get(id) ?? []) onChange();
  }

  #offer(run: Run): void {
    const due = dueEntry(run);
    if (due) this.runtime.worker.offer(due);
  }

  async #dropSteps(id: string): Promise<void> {
    const { store, log } = this.runtime;
    try {
      const rows = await Array.fromAsync(
        store.rows(`${recordKey("steps", id)}/`),
        (row) => row.key,
      );
      for (let i = 0; i < rows.length; i += 500) {
        await store.transact((tx) => rows.slice(i, i + 500).forEach(tx.delete));
      }
    } catch (error) {
      logFailure(log, "A finished run's steps were left to expire", error);
    }
  }
}

function save(tx: Transaction, run: Run, before?: { due?: Due; expiresAt: number }): void {
  tx.set(recordKey("run", run.id), run, run.expiresAt);
  const live = recordKey("live", run.id);
  if (run.ending) tx.delete(live);
  else if (run.expiresAt !== before?.expiresAt) tx.set(live, true, run.expiresAt);
  const due = dueEntry(run);
  if (due?.key === before?.due?.key) return;
  if (before?.due) tx.delete(before.due.key);
  if (due) tx.set(due.key, due.tool, run.expiresAt);
}

function point(tx: Transaction, run: Run): void {
  tx.set(pendingKey(ownerOf(run.id), run.fingerprint), run.id, run.horizon);
}

function pendingKey(owner: string, fingerprint: string): string {
  return `${ownedBy(owner)}pending/${fingerprint}`;
}
