import type { Channel } from "../call/client.ts";
import { ErrorCode } from "../errors.ts";
import type { Caller } from "../features/access.ts";
import { logFailure } from "../log.ts";
import { Lease } from "../runs/lease.ts";
import { resume, settle } from "../runs/resume.ts";
import { ownerOf, type Run, unanswered } from "../runs/run.ts";
import type { Runtime } from "../runtime.ts";
import { advertiseTools } from "./cleanup.ts";
import { type Due, readQueue } from "./queue.ts";

const SCAN_MS = 1000;
/** A host that has launched the server gets its first replies before this. */
const FIRST_SCAN_MS = 100;
const SCAN_SIZE = 2000;
const MAX_READY = 50_000;
const ADVERTISE_MS = 60_000;
const MAX_CRASHES = 5;

/** A task has no client to talk to. Followers read its progress from the store. */
export const NO_CHANNEL: Channel = { signal: new AbortController().signal, send() {} };

/** Runs the tasks that are due, a bounded number at a time, taking their owners in turn. */
export class Worker {
  /** Run ids by owner. The owner who was served last is at the end. */
  #ready = new Map<string, Set<string>>();
  #readyCount = 0;
  #running = new Map<string, Promise<void>>();
  #runningFor = new Map<string, number>();
  /** Runs that were offered while this worker was still letting go of them. */
  #offeredAgain = new Set<string>();
  #hasSuspect = false;
  #timer?: { id: ReturnType<typeof setTimeout>; at: number };
  #scanning?: Promise<void>;
  #cursor?: string;
  #advertisedAt = 0;
  #isOn = false;

  constructor(private runtime: Runtime) {}

  get isBusy(): boolean {
    return this.#running.size > 0;
  }

  start(): void {
    this.#isOn = true;
    this.#scanBy(Date.now() + FIRST_SCAN_MS);
    this.runtime.stopping.addEventListener("abort", () => {
      this.#isOn = false;
      clearTimeout(this.#timer?.id);
    });
  }

  /** Tells the worker of a task, so that it need not wait for the next scan to find it. */
  offer({ runId, tool, at }: Due): void {
    if (!this.#isOn || !this.runtime.registry.tools.has(tool)) return;
    if (at > Date.now()) return this.#scanBy(at);
    if (this.#running.has(runId)) this.#offeredAgain.add(runId);
    else this.#enqueue(runId);
    this.#fill();
  }

  /** Looks through the queue now. */
  scan(): Promise<void> {
    return this.#scanning ??= this.#scan().finally(() => {
      this.#scanning = undefined;
      this.#scanBy(Date.now() + SCAN_MS);
    });
  }

  /** Resolves when no task is running here. */
  async idle(): Promise<void> {
    await this.#scanning;
    while (this.isBusy) await Promise.all(this.#running.values());
  }

  async #scan(): Promise<void> {
    try {
      let count = 0;
      // A backlog is read a part at a time, so that those at its end are seen too.
      const after = this.#cursor;
      this.#cursor = undefined;
      for await (const due of readQueue(this.runtime.store, after)) {
        if (!this.#running.has(due.runId)) this.offer(due);
        if (due.at > Date.now()) break;
        if (++count < SCAN_SIZE) continue;
        this.#cursor = due.key;
        break;
      }
      if (Date.now() - this.#advertisedAt < ADVERTISE_MS) return;
      await advertiseTools(this.runtime);
      this.#advertisedAt = Date.now();
    } catch {
      // The feed reports a store that cannot be reached, and the next scan tries again.
    }
  }

  /** If not, the queue is read only when the clean-up job asks, for what an older version left. */
  get #expectsTasks(): boolean {
    const { registry, server } = this.runtime;
    return registry.hasTasks || server.features.some(({ kind }) => kind === "schedule");
  }

  #scanBy(at: number): void {
    if (!this.#isOn || (this.#timer && this.#timer.at <= at)) return;
    clearTimeout(this.#timer?.id);
    at = Math.min(at, Date.now() + SCAN_MS);
    const id = setTimeout(async () => {
      this.#timer = undefined;
      await this.#scanning;
      if (this.#isOn && this.#expectsTasks) await this.scan();
      else this.#scanBy(Date.now() + SCAN_MS);
    }, Math.max(0, at - Date.now()));
    this.#timer = { id, at };
  }

  #enqueue(runId: string): void {
    const owner = ownerOf(runId);
    const ids = this.#ready.get(owner) ?? new Set();
    // What does not fit is still in the store, where a scan will find it.
    if (ids.has(runId) || (ids.size > 0 && this.#readyCount >= MAX_READY)) return;
    this.#ready.set(owner, ids.add(runId));
    this.#readyCount++;
  }

  #fill(): void {
    const slots = this.runtime.limits.maxRunningTasks;
    for (const [owner, ids] of this.#ready) {
      if (!this.#isOn || this.#running.size >= slots) return;
      const running = this.#runningFor.get(owner) ?? 0;
      if (running >= slots / 2) continue;
      const [runId] = ids;
      ids.delete(runId);
      this.#readyCount--;
      // Adding the owner again puts them last, and this loop comes round to them.
      this.#ready.delete(owner);
      if (ids.size > 0) this.#ready.set(owner, ids);
      this.#runningFor.set(owner, running + 1);
      this.#running.set(runId, this.#work(runId).finally(() => this.#finished(runId, owner)));
    }
  }

  #finished(runId: string, owner: string): void {
    this.#running.delete(runId);
    const running = this.#runningFor.get(owner)! - 1;
    if (running > 0) this.#runningFor.set(owner, running);
    else this.#runningFor.delete(owner);
    if (this.#offeredAgain.delete(runId)) this.#enqueue(runId);
    this.#fill();
  }

  async #work(runId: string): Promise<void> {
    let lease: Lease | undefined;
    let isSuspect = false;
    try {
      lease = await Lease.claim(this.runtime, runId, ({ task, name }) => {
        if (!task || task.dueAt > Date.now() || !this.runtime.registry.tools.has(name)) {
          return false;
        }
        // Tasks that keep crashing run one at a time, so that the guilty one takes no other along.
        if (task.crashes < 2 || isSuspect) return true;
        return !this.#hasSuspect && (this.#hasSuspect = isSuspect = true);
      });
      // The claim itself was a change to the run, and so an offer.
      this.#offeredAgain.delete(runId);
      if (lease) await this.#execute(lease);
    } catch (error) {
      lease?.drop();
      if (lease) logFailure(this.runtime.log, "A task was cut off, and will be resumed", error);
    } finally {
      if (isSuspect) this.#hasSuspect = false;
    }
  }

  async #execute(lease: Lease): Promise<void> {
    const { runtime } = this;
    const { owner, era, can, meta } = lease.run;
    let caller: Caller | undefined;
    try {
      caller = runtime.env.refresh ? await runtime.env.refresh(owner) : owner;
    } catch (error) {
      logFailure(runtime.log, "A task's owner could not be checked, so it waits", error);
      // A lease that was left to run out would count as the worker's death.
      const dueAt = Date.now() + runtime.limits.maxLeaseMs;
      return await lease.release((run) => void (run.task!.dueAt = dueAt));
    }
    const message = caller ? reasonToFail(lease.run) : "The task's owner no longer has access.";
    if (message) {
      return await settle(runtime, lease, { error: { code: ErrorCode.internal, message } });
    }
    if (!this.#isOn) return await settle(runtime, lease, { interrupted: true });
    await resume(runtime, lease, { caller: caller!, era, can, meta, channel: NO_CHANNEL });
  }
}

function reasonToFail(run: Run): string | undefined {
  if (run.task!.crashes > MAX_CRASHES) {
    return `The task was given up: its worker died ${MAX_CRASHES} times in a row while running it.`;
  }
  if (unanswered(run).length > 0 && Date.now() >= run.answerBy!) {
    return "The task was given up: its question was not answered in time.";
  }
}
