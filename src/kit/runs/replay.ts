import type { CallToolResult } from "@modelcontextprotocol/client";
import { AsyncLocalStorage } from "node:async_hooks";
import { setImmediate } from "node:timers";
import { TASKS_EXTENSION } from "../call/client.ts";
import type { StepInfo, StepOptions } from "../call/context.ts";
import type { Outcome } from "../call/outcome.ts";
import { type Pass, runCall } from "../call/pipeline.ts";
import { messageOf, MissingCapability, RpcError, ToolError } from "../errors.ts";
import { digest, fingerprint } from "../ids.ts";
import type { JsonObject } from "../json.ts";
import { logFailure } from "../log.ts";
import type { MaybePromise } from "../maybe-promise.ts";
import type { Transaction } from "../store/store.ts";
import { waitOrAbort } from "../wait-or-abort.ts";
import { Journal } from "./journal.ts";
import { checkAskable, type Question } from "./question.ts";
import type { Pause } from "./run.ts";
import { encodeFailure, encodeValue, revive } from "./step-result.ts";

const MAX_CALL_DEPTH = 16;
const WRAP_IT = 'Wrap it in a step: await ctx.step("save", () => ...).';

/** The result of an operation that the handler must go on waiting for. */
const WAIT = Symbol();
type OrWait<T> = T | typeof WAIT;

/** Holds the journal for as long as code runs on behalf of one of its steps. */
const insideStep = new AsyncLocalStorage<Journal>();

/**
 * The journalled half of one pass. To pause, it leaves the handler's promise unsettled for good,
 * so there is no exception that a `try` could catch and then go on to act.
 */
export class Replay {
  #madeJournal?: Journal;
  #counts = new Map<string, number>();
  #pause: Pause = { questions: {} };
  #busy = 0;
  #waiting = false;

  constructor(private pass: Pass) {
    this.#madeJournal = pass.call.journal;
  }

  /** Throws unless the handler may write now. Returns the check for the write's transaction. */
  beginWrite(): (tx: Transaction) => Promise<void> {
    const { pass } = this;
    if (!this.#isInStep) {
      pass.wrote = true;
      if (pass.call.journal?.isTask && Object(pass.handler).task) {
        pass.misuse(`A task wrote outside a step, which a restart would repeat. ${WRAP_IT}`);
      }
    }
    if (pass.refusal) throw pass.refusal;
    return async (tx) => {
      await pass.call.journal?.lease?.check(tx);
      if (pass.refusal) throw pass.refusal;
    };
  }

  async step<T>(
    name: string,
    act: (step: StepInfo) => MaybePromise<T>,
    { retry }: StepOptions = {},
  ): Promise<T> {
    const place = this.#place(`step ${name}`);
    const key = digest(`${this.#journal.runId} ${place}`);
    for (let attempt = 1;; attempt++) {
      try {
        return await this.#once<T>(`${place} ${attempt}`, async () => {
          return await insideStep.run(this.#journal, act, { key, attempt });
        });
      } catch (error) {
        const isFinal = error instanceof ToolError || this.pass.refusal;
        if (isFinal || attempt >= (retry?.attempts ?? 1)) throw error;
        await this.#sleepAt(
          `${place} ${attempt} wait`,
          (retry?.delayMs ?? 1000) * 2 ** (attempt - 1),
        );
      }
    }
  }

  sleep(ms: number): Promise<void> {
    return this.#sleepAt(this.#place("sleep"), ms);
  }

  background(): Promise<void> {
    const { call, handler } = this.pass;
    let root = call;
    while (root.parent) root = root.parent.pass.call;
    // Only a tool's call can become a task, and a step must finish where it began.
    if (this.#journal.isTask || this.#isInStep || root.kind !== "tool") return Promise.resolve();
    if (Object(handler).task === "required" && !call.client.can.tasks) {
      const needs = { extensions: { [TASKS_EXTENSION]: {} } };
      return Promise.reject(new MissingCapability("the tasks extension", needs));
    }
    return this.#operate<void>(() => this.#waitFor({ background: true }));
  }

  question(kind: Question["kind"], params: JsonObject, key?: string): Promise<JsonObject> {
    // A question is known by its content, so one that reads differently is a new question.
    const place = this.#place(`${kind} ${fingerprint([params, key])}`);
    if (this.#isInStep) {
      this.pass.misuse("A step asked a question. Ask first, and pass the answer into the step.");
    }
    return this.#operate<JsonObject>(() => {
      const answer = this.#journal.answer(place);
      if (answer) return structuredClone(answer);
      checkAskable(kind, params, this.pass.call.client.can);
      const wireKey = key ?? `${kind}-${digest(place).slice(0, 10)}`;
      const question = { kind, params, key: wireKey, named: key !== undefined };
      return this.#waitFor({ questions: { [place]: question } });
    });
  }

  call(name: string, args: JsonObject): Promise<CallToolResult> {
    const { pass } = this;
    const place = this.#place(`call ${name} ${fingerprint(args)}`);
    return this.#once<CallToolResult>(place, async () => {
      let depth = 0;
      const timeoutMs = pass.runtime.registry.lookUp("tool", name)?.timeoutMs ?? 0;
      for (let waiting: Pass | undefined = pass; waiting; waiting = waiting.call.parent?.pass) {
        waiting.extraMs = Math.max(waiting.extraMs, timeoutMs);
        if (waiting.call.parent) depth++;
      }
      if (depth >= MAX_CALL_DEPTH) throw new ToolError(`Tools called tools ${depth} levels deep.`);
      let outcome: Outcome;
      try {
        const { client } = pass.call;
        const parent = { pass, prefix: `${digest(place)} ` };
        const journal = this.#journal;
        outcome = await runCall(pass.runtime, {
          kind: "tool",
          name,
          args,
          client,
          journal,
          parent,
        });
      } catch (error) {
        throw error instanceof RpcError ? new ToolError(error.message) : error;
      }
      if ("pause" in outcome) return this.#waitFor(outcome.pause);
      if ("join" in outcome) throw new ToolError(`Only a client can call ${name}.`);
      if ("error" in outcome) throw new ToolError(outcome.error.message);
      if ("interrupted" in outcome) return (pass.interrupt(), WAIT);
      // A tool's handler renders a tool's result.
      const result = outcome.result as CallToolResult;
      if (!result.isError) return result;
      throw new ToolError(
        result.content.flatMap((b) => b.type === "text" ? b.text : []).join("\n"),
      );
    });
  }

  async #sleepAt(place: string, ms: number): Promise<void> {
    if (!(ms >= 0 && ms < 2 ** 48)) throw new RangeError(`Cannot sleep for ${ms} ms.`);
    const wakeAt = await this.#once<number>(place, () => Math.ceil(Date.now() + ms));
    if (wakeAt <= Date.now()) return;
    const run = this.#journal.lease?.run;
    if (run?.task && wakeAt >= run.expiresAt) {
      throw new ToolError("The task would sleep past the end of its life (--max-task-ttl-ms).");
    }
    await this.#operate<void>(async () => {
      if (run?.task && !this.#isInStep) return this.#waitFor({ wakeAt });
      await waitOrAbort(Math.min(wakeAt - Date.now(), 2 ** 31 - 1), this.pass.signal);
      this.pass.signal.throwIfAborted();
    });
  }

  /** Does `work` unless the journal has its result, and records that before the handler sees it. */
  #once<T>(place: string, work: () => MaybePromise<OrWait<T>>): Promise<T> {
    // What happens inside a step is part of that step.
    const isRecorded = !this.#isInStep;
    return this.#operate<T>(async () => {
      const { pass } = this;
      const known = isRecorded ? this.#journal.step(place) : undefined;
      if (known !== undefined) return revive<T>(known);
      let value: OrWait<T> | undefined, cause: unknown, encoded: string | undefined;
      try {
        value = await work();
      } catch (error) {
        pass.interruptOnOutage(error);
        // A step that was cut off has not failed. It runs again if the run is resumed.
        if (pass.refusal || !isRecorded) throw error;
        [cause, encoded] = [error, encodeFailure(error, pass.runtime.env.secrets)];
      }
      if (value === WAIT) return WAIT;
      try {
        encoded ??= encodeValue(value);
      } catch (error) {
        pass.misuse(`A step ran, but its value cannot be kept. Return data. ${messageOf(error)}`);
        return WAIT;
      }
      if (isRecorded && !await this.#record(place, encoded)) return WAIT;
      return revive<T>(encoded, cause);
    });
  }

  /** The handler must not take the store's failure for the step's, so the pass ends instead. */
  async #record(place: string, encoded: string): Promise<boolean> {
    const { pass } = this;
    try {
      await this.#journal.record(place, encoded);
      return true;
    } catch (error) {
      if (error instanceof ToolError) pass.misuse(error.message);
      if (!pass.outcome) logFailure(pass.runtime.log, "A step could not be recorded", error);
      pass.interrupt();
      return false;
    }
  }

  /** Runs one operation, and pauses the pass once every operation is either done or waiting. */
  #operate<T>(work: () => MaybePromise<OrWait<T>>): Promise<T> {
    const { pass } = this;
    const { promise, resolve, reject } = Promise.withResolvers<T>();
    this.#busy++;
    pass.watch();
    (async () => {
      const rival = await this.#journal.rival().catch((error) => pass.fail(error));
      if (rival) pass.end({ join: rival }, new ToolError("The call has joined an earlier one."));
      if (pass.outcome) return;
      if (pass.refusal) throw pass.refusal;
      const value = await work();
      if (value !== WAIT) resolve(value);
    })().catch(reject).finally(() => {
      // One more turn lets the handler start whatever it awaits together with this.
      if (--this.#busy === 0 && this.#waiting) setImmediate(() => this.#pauseIfQuiet());
    });
    return promise;
  }

  #pauseIfQuiet(): void {
    const { pass } = this;
    if (this.#busy > 0 || pass.outcome) return;
    if (pass.wrote) {
      pass.misuse(`The handler wrote and then paused, so a replay would write again. ${WRAP_IT}`);
    }
    pass.end({ pause: this.#pause, journal: this.#journal }, new ToolError("The call has paused."));
  }

  #waitFor({ questions, wakeAt, background }: Partial<Pause>): typeof WAIT {
    const pause = this.#pause;
    Object.assign(pause.questions, questions);
    if (wakeAt) pause.wakeAt = Math.min(wakeAt, pause.wakeAt ?? wakeAt);
    pause.background ||= background;
    this.#waiting = true;
    return WAIT;
  }

  /** The journal's name for this occurrence of `name`, so that loops work. */
  #place(name: string): string {
    const count = (this.#counts.get(name) ?? 0) + 1;
    // A replay skips a step's insides, so they must not move the count.
    if (!this.#isInStep) this.#counts.set(name, count);
    return `${this.pass.call.parent?.prefix ?? ""}${name} ${count}`;
  }

  get #journal(): Journal {
    return this.#madeJournal ??= Journal.fresh(this.pass.runtime, this.pass.call);
  }

  get #isInStep(): boolean {
    return this.#madeJournal !== undefined && insideStep.getStore() === this.#madeJournal;
  }
}
