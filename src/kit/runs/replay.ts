import type { CallToolResult } from "@modelcontextprotocol/client";
import { AsyncLocalStorage } from "node:async_hooks";
import { TASKS_EXTENSION } from "../call/client.ts";
import type { StepInfo, StepOptions } from "../call/context.ts";
import type { Pass } from "../call/pipeline.ts";
import { MissingCapability, ToolError } from "../errors.ts";
import { digest, fingerprint } from "../ids.ts";
import type { JsonObject } from "../json.ts";
import { logFailure } from "../log.ts";
import type { MaybePromise } from "../maybe-promise.ts";
import type { Transaction } from "../store/store.ts";
import { waitOrAbort } from "../wait-or-abort.ts";
import { runInnerCall } from "./inner-call.ts";
import { Journal } from "./journal.ts";
import { Operations, type OrWait, WAIT, WRAP_IT } from "./operations.ts";
import { checkAskable, type Question } from "./question.ts";
import { encodeFailure, encodeValue, revive } from "./step-result.ts";

/** Where operations are named and counted: in a handler, or in one attempt at a step. */
interface Scope {
  prefix: string;
  counts: Map<string, number>;
}

/** Set for as long as code runs on behalf of one of the journal's steps. */
const insideStep = new AsyncLocalStorage<Scope & { journal: Journal }>();

/** The journalled half of one pass: it does each thing, or finds it done by an earlier pass. */
export class Replay {
  #madeJournal?: Journal;
  #scope: Scope;
  #operations: Operations;

  constructor(private pass: Pass) {
    this.#madeJournal = pass.call.journal;
    this.#scope = { prefix: pass.call.parent?.prefix ?? "", counts: new Map() };
    this.#operations = new Operations(pass, () => this.#journal);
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
        return await this.#once<T>(name, `${place} ${attempt}`, async () => {
          const scope = { journal: this.#journal, prefix: `${key} `, counts: new Map() };
          return await insideStep.run(scope, act, { key, attempt });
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
    return this.#operations.run<void>(() => this.#operations.waitFor({ background: true }));
  }

  question(kind: Question["kind"], params: JsonObject, key?: string): Promise<JsonObject> {
    // A question is known by its content, so one that reads differently is a new question.
    const place = this.#place(`${kind} ${fingerprint([params, key])}`);
    if (this.#isInStep) {
      this.pass.misuse("A step asked a question. Ask first, and pass the answer into the step.");
    }
    return this.#operations.run<JsonObject>(async () => {
      const answer = this.#journal.answer(place);
      if (answer) return await this.#record(place) ? structuredClone(answer) : WAIT;
      checkAskable(kind, params, this.pass.call.client.can);
      const wireKey = key ?? `${kind}-${digest(place).slice(0, 10)}`;
      const question = { kind, params, key: wireKey, named: key !== undefined };
      return this.#operations.waitFor({ questions: { [place]: question } });
    });
  }

  call(name: string, args: JsonObject): Promise<CallToolResult> {
    const place = this.#place(`call ${name} ${fingerprint(args)}`);
    return this.#once<CallToolResult>(name, place, async () => {
      const inner = { name, args: JSON.parse(JSON.stringify(args)), journal: this.#journal };
      const outcome = await runInnerCall(this.pass, inner, `${digest(place)} `);
      if ("result" in outcome) return outcome.result;
      if ("pause" in outcome) return this.#operations.waitFor(outcome.pause);
      this.pass.interrupt();
      return WAIT;
    });
  }

  async #sleepAt(place: string, ms: number): Promise<void> {
    if (!(ms >= 0 && ms < 2 ** 48)) throw new RangeError(`Cannot sleep for ${ms} ms.`);
    const wakeAt = await this.#once<number>("sleep", place, () => Math.ceil(Date.now() + ms));
    const run = this.#journal.lease?.run;
    if (run?.task && wakeAt >= run.expiresAt) {
      throw new ToolError("The task would sleep past the end of its life (--max-task-ttl-ms).");
    }
    await this.#operations.run<void>(async () => {
      if (wakeAt > Date.now()) {
        if (run?.task && !this.#isInStep) return this.#operations.waitFor({ wakeAt });
        await waitOrAbort(Math.min(wakeAt - Date.now(), 2 ** 31 - 1), this.pass.signal);
        this.pass.signal.throwIfAborted();
      }
      if (!this.#isInStep && !await this.#record(`${place} over`)) return WAIT;
    });
  }

  /** Does `work` unless the journal has its result, and records that before the handler sees it. */
  #once<T>(name: string, place: string, work: () => MaybePromise<OrWait<T>>): Promise<T> {
    // What happens inside a step is part of that step.
    const isRecorded = !this.#isInStep;
    return this.#operations.run<T>(async () => {
      const { pass } = this;
      const known = isRecorded ? this.#journal.step(place) : undefined;
      if (known !== undefined) return await this.#record(place) ? revive<T>(known) : WAIT;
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
        const cause = logFailure(pass.runtime.log, "A step's value cannot be kept", error);
        pass.misuse(
          `The step "${name}" ran, but returned more than plain data (${cause} in the log).`,
        );
        return WAIT;
      }
      if (isRecorded && !await this.#record(place, encoded)) return WAIT;
      return revive<T>(encoded, cause);
    });
  }

  /** The handler must not take the store's failure for the step's, so the pass ends instead. */
  async #record(place: string, encoded = ""): Promise<boolean> {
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

  /** The journal's name for this occurrence of `name`, so that loops work. */
  #place(name: string): string {
    // A replay skips a step's insides, so they are counted apart.
    const { prefix, counts } = this.#isInStep ? insideStep.getStore()! : this.#scope;
    counts.set(name, (counts.get(name) ?? 0) + 1);
    return `${prefix}${name} ${counts.get(name)}`;
  }

  get #journal(): Journal {
    return this.#madeJournal ??= Journal.fresh(this.pass.runtime, this.pass.call);
  }

  get #isInStep(): boolean {
    return this.#madeJournal !== undefined && insideStep.getStore()?.journal === this.#madeJournal;
  }
}
