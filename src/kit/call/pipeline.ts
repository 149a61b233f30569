import { ErrorCode, Refusal, ToolError } from "../errors.ts";
import { RawResult } from "../features/content.ts";
import type { Handler, Kind } from "../features/handler.ts";
import { isObject, type JsonObject } from "../json.ts";
import { nameLimit } from "../limits.ts";
import { andThen, type MaybePromise } from "../maybe-promise.ts";
import { admit } from "../registry.ts";
import type { Journal } from "../runs/journal.ts";
import type { Runtime } from "../runtime.ts";
import { StoreOutage } from "../store/database.ts";
import { CallContext } from "./call-context.ts";
import type { Client } from "./client.ts";
import { fitResult } from "./long-text.ts";
import { failure, type Outcome, outcomeOfError, summarize } from "./outcome.ts";

export interface Call {
  kind: Kind;
  /** The feature's name, or a resource's URI. */
  name: string;
  args: unknown;
  client: Client;
  /** One of the feature's lesser handlers, such as its completions, in place of the main one. */
  handler?: Handler;
  /** Where this call records its steps, if it resumes a run or is made by another call. */
  journal?: Journal;
  /** The call that made this one, and the start of this one's names in the journal. */
  parent?: { pass: Pass; prefix: string };
  /** Set by tracing: the client's `_meta`, with a `traceparent` that names this call's span. */
  meta?: JsonObject;
}

/**
 * The only way to a handler: find → access → arguments → deadline → run → output → record.
 * Throws if the call is turned away before its arguments are read.
 */
export function runCall(runtime: Runtime, call: Call): MaybePromise<Outcome> {
  const { trace } = runtime.env;
  return trace ? trace(runtime, call, admitAndRun) : admitAndRun(runtime, call);
}

function admitAndRun(runtime: Runtime, call: Call): MaybePromise<Outcome> {
  const { kind, name, client: { caller } } = call;
  const handler = call.handler ?? runtime.registry.lookUp(kind, name);
  try {
    admit(handler, kind, name, caller);
    // A stored run was let in when it began.
    if (!call.journal?.lease && runtime.inFlight.size >= runtime.limits.maxCallsInFlight) {
      const limit = nameLimit(runtime.limits, "maxCallsInFlight");
      throw new Refusal(503, ErrorCode.internal, `The server is busy (${limit}). Try again.`);
    }
  } catch (error) {
    const outcome = handler ? "refused" : "unknown";
    const known = handler?.name ?? (kind === "resource" ? "" : name.slice(0, 64));
    runtime.log.call({ kind, name: known, caller: caller.id, ms: 0, outcome, argumentNames: [] });
    throw error;
  }
  return new Pass(runtime, call, handler!).start();
}

/** One trip through a handler, from the top until it ends or pauses. */
export class Pass {
  outcome?: Outcome;
  /** Why the handler may no longer write or start steps. */
  refusal?: Error;
  /** The handler has written through `ctx` outside a step. */
  wrote = false;
  /** The longest `timeoutMs` of the tools that it has called. The server's deadline grows by it. */
  extraMs = 0;
  #started = performance.now();
  #resolve?: (outcome: Outcome) => void;
  #controller?: AbortController;
  #watching?: AbortController;

  constructor(readonly runtime: Runtime, readonly call: Call, readonly handler: Handler) {}

  start(): MaybePromise<Outcome> {
    try {
      const result = andThen(this.handler.parse(this.call.args), (args) => this.#run(args));
      if (result instanceof Promise) {
        result.then((result) => this.end({ result }), (error) => this.fail(error));
      } else this.end({ result });
    } catch (error) {
      this.fail(error);
    }
    if (this.outcome) return this.outcome;
    this.runtime.inFlight.add(this);
    if (this.call.journal) this.watch();
    return new Promise((resolve) => this.#resolve = resolve);
  }

  get signal(): AbortSignal {
    this.watch();
    this.#controller ??= new AbortController();
    if (this.refusal) this.#controller.abort(this.refusal);
    return this.#controller.signal;
  }

  /** As `signal`, and aborted when the pass ends well, too. */
  get ended(): AbortSignal {
    const { signal } = this;
    if (this.#watching) return AbortSignal.any([signal, this.#watching.signal]);
    return AbortSignal.abort(this.refusal);
  }

  /** Starts to listen for cancellation. That is slow, so a quick call never does. */
  watch(): void {
    if (this.#watching || this.outcome) return;
    const { signal } = this.#watching = new AbortController();
    const when = (source: AbortSignal | undefined, act: () => void): void =>
      source?.aborted ? act() : source?.addEventListener("abort", act, { signal });
    const { client, parent, journal } = this.call;
    // A cancelled handler is told, but is waited for: a step that it finishes must be recorded.
    when(parent?.pass.signal ?? client.channel.signal, () => {
      this.#refuse(new DOMException("The call was cancelled.", "AbortError"));
    });
    when(journal?.lease?.signal, () => this.interrupt());
  }

  tick(now: number): void {
    this.watch();
    const { timeoutMs } = this.handler;
    const { limits } = this.runtime;
    const usual = this.call.journal?.isTask ? limits.maxTaskTtlMs : limits.maxCallMs;
    if (now - this.#started < (timeoutMs ?? usual + this.extraMs)) return;
    const limit = timeoutMs ? `its timeoutMs is ${timeoutMs}` : nameLimit(limits, "maxCallMs");
    const message = `The call ran out of time (${limit}). Its outcome is unknown: ` +
      "it may have had some or all of its effect, so check before you try again.";
    this.end(failure(this.call.kind, message), new DOMException(message, "TimeoutError"));
  }

  interrupt(): void {
    this.end({ interrupted: true }, new DOMException("The call was interrupted.", "AbortError"));
  }

  /** A task does not fail because the store is away. It is resumed when the store is back. */
  interruptOnOutage(error: unknown): void {
    if (error instanceof StoreOutage && this.call.journal?.isTask) this.interrupt();
  }

  fail(error: unknown): void {
    this.interruptOnOutage(error);
    if (this.outcome) return;
    this.end(this.refusal ? { interrupted: true } : outcomeOfError(this.runtime, this.call, error));
  }

  /** Ends the pass, once. With a `refusal`, a handler that is still running can do no more. */
  end(outcome: Outcome, refusal?: Error): void {
    if (this.outcome) return;
    this.outcome = outcome;
    this.#watching?.abort(refusal);
    if (refusal) this.#refuse(refusal);
    const { kind, args, client } = this.call;
    this.runtime.log.call({
      kind,
      name: this.handler.name,
      caller: client.caller.id,
      ms: performance.now() - this.#started,
      outcome: refusal?.name === "TimeoutError" ? "timeout" : summarize(outcome),
      argumentNames: isObject(args) ? Object.keys(args) : [],
    });
    if (!this.#resolve) return;
    this.runtime.inFlight.delete(this);
    this.#resolve(outcome);
  }

  /** Ends the pass for a mistake in the handler's code, in a way that it cannot catch. */
  misuse(message: string): void {
    this.runtime.log.event("error", message, { [this.call.kind]: this.handler.name });
    this.end(failure(this.call.kind, message), new ToolError(message));
  }

  #run(args: unknown): MaybePromise<JsonObject> {
    const value = this.handler.run(args, new CallContext(this));
    // Query builders are awaitable without being promises.
    if (typeof Object(value).then !== "function") return this.#render(value);
    return Promise.resolve(value).then((value) => this.outcome ? {} : this.#render(value));
  }

  #render(value: unknown): MaybePromise<JsonObject> {
    const { kind, args, parent } = this.call;
    const result = this.handler.render(value, args);
    if (kind !== "tool" || parent) return result;
    const isRaw = value instanceof RawResult;
    return andThen(result, (whole) => fitResult(this.runtime, this.call, whole, isRaw));
  }

  #refuse(reason: Error): void {
    this.refusal ??= reason;
    this.#controller?.abort(reason);
  }
}
