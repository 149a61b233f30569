import { setImmediate } from "node:timers";
import type { Pass } from "../call/pipeline.ts";
import { ToolError } from "../errors.ts";
import type { MaybePromise } from "../maybe-promise.ts";
import type { Journal } from "./journal.ts";
import type { Pause } from "./run.ts";

export const WRAP_IT = 'Wrap it in a step: await ctx.step("save", () => ...).';

/** The result of an operation that the handler must go on waiting for. */
export const WAIT = Symbol();
export type OrWait<T> = T | typeof WAIT;

/**
 * Runs a pass's steps, questions and sleeps, and pauses it once each is either done or waiting.
 * A pause leaves the handler's promise unsettled for good, so there is no exception that a `try`
 * could catch and then go on to act.
 */
export class Operations {
  #pause: Pause = { questions: {} };
  #busy = 0;
  #waiting = false;

  constructor(private pass: Pass, private journal: () => Journal) {}

  run<T>(work: () => MaybePromise<OrWait<T>>): Promise<T> {
    const { promise, resolve, reject } = Promise.withResolvers<T>();
    this.#busy++;
    this.pass.watch();
    this.#begin(work).then((value) => value === WAIT || resolve(value), reject).finally(() => {
      // One more turn lets the handler start whatever it awaits together with this.
      if (--this.#busy === 0 && this.#waiting) setImmediate(() => this.#pauseIfQuiet());
    });
    return promise;
  }

  /** Adds to what the pass will pause for. */
  waitFor({ questions, wakeAt, background }: Partial<Pause>): typeof WAIT {
    const pause = this.#pause;
    Object.assign(pause.questions, questions);
    if (wakeAt) pause.wakeAt = Math.min(wakeAt, pause.wakeAt ?? wakeAt);
    pause.background ||= background;
    this.#waiting = true;
    return WAIT;
  }

  async #begin<T>(work: () => MaybePromise<OrWait<T>>): Promise<OrWait<T>> {
    const { pass } = this;
    const rival = await this.journal().rival().catch((error) => pass.fail(error));
    if (rival) pass.end({ join: rival }, new ToolError("The call has joined an earlier one."));
    if (pass.outcome && !pass.refusal && "result" in pass.outcome && !pass.outcome.result.isError) {
      const message = "A step or question was dropped, as its handler had returned. Add an await.";
      pass.runtime.log.event("error", message, { [pass.call.kind]: pass.handler.name });
    }
    if (pass.outcome) return WAIT;
    if (pass.refusal) throw pass.refusal;
    return await work();
  }

  #pauseIfQuiet(): void {
    const { pass } = this;
    if (this.#busy > 0 || pass.outcome) return;
    if (pass.wrote) {
      pass.misuse(`The handler wrote and then paused, so a replay would write again. ${WRAP_IT}`);
    }
    const outcome = { pause: this.#pause, journal: this.journal() };
    pass.end(outcome, new ToolError("The call has paused."));
  }
}
