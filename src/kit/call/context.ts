import type {
  CallToolResult,
  CreateMessageRequestParams,
  CreateMessageResult,
  Root,
} from "@modelcontextprotocol/client";
import type { z } from "zod";
import type { Caller } from "../features/access.ts";
import type { Listing } from "../features/handler.ts";
import type { Use } from "../features/service.ts";
import type { JsonObject } from "../json.ts";
import type { MaybePromise } from "../maybe-promise.ts";
import type { ListName } from "../registry.ts";
import type { Parsed, Schema } from "../schema/schema.ts";
import type { Space } from "../store/space.ts";
import type { Abilities, LogLevel } from "./client.ts";

export interface StepInfo {
  /** The same for every attempt at this step. Pass it to APIs that take an idempotency key. */
  key: string;
  /** From 1. It counts retries, not runs that a crash cut off. */
  attempt: number;
}

export interface StepOptions {
  /** Tries again after a failure other than a `ToolError`. The delay (1 s) doubles each time. */
  retry?: { attempts: number; delayMs?: number };
}

export interface QuestionOptions {
  /** The question's name on the wire. A 2026 client that knows it may answer before it is asked. */
  key?: string;
}

/**
 * What a handler can do. The members from `step` on are journalled: the handler may pause at them,
 * and is then run again from the top, with what is already done answered from the journal.
 */
export interface Context {
  readonly caller: Caller;
  readonly can: Abilities;
  /** The request's `_meta`. With telemetry on, its `traceparent` names this call's span. */
  readonly meta: JsonObject;
  /** Aborted on cancellation, at the deadline, and at a pause. */
  readonly signal: AbortSignal;
  readonly use: Use;
  /** The caller's own data. `store.shared` is common to all callers. */
  readonly store: Space & { shared: Space };
  /** `fetch`, for public addresses only, with the call's deadline and a cap on the reply's size. */
  readonly fetch: typeof fetch;
  /** Sends a log message to the client, if it wants that level. */
  log(level: LogLevel, data: unknown, logger?: string): void;
  progress(progress: number, total?: number, message?: string): void;
  /** Tells subscribers that a resource has changed, or the list of tools, prompts or resources. */
  changed(uriOrList: string): void;
  /** What this caller may use, including what is not `listed`. */
  list(name: ListName): readonly Listing[];

  /** Runs a side effect once, however often the handler is replayed. Its value must be data. */
  step<T>(
    name: string,
    act: (step: StepInfo) => MaybePromise<T>,
    options?: StepOptions,
  ): Promise<T>;
  /** Waits. In a task, this holds no worker and survives restarts. */
  sleep(ms: number): Promise<void>;
  /** Turns the call into a task from here on. For tools with `task: "manual"`. */
  background(): Promise<void>;
  /**
   * Calls another tool as this caller. Throws a `ToolError` if that tool fails. A handler with no
   * `timeoutMs` gets that tool's on top of the server's deadline.
   */
  call(name: string, args?: JsonObject): Promise<CallToolResult>;
  /** True only if the user says yes. */
  confirm(message: string): Promise<boolean>;
  /** Shows a form. Gives `undefined` unless the user submits a valid answer. */
  ask<Form extends Schema>(
    message: string,
    form: Form,
    options?: QuestionOptions,
  ): Promise<Parsed<Form> | undefined>;
  /** Sends the user to a page, by way of which they may go to `url`. True once they say "done". */
  visit(message: string, url?: string): Promise<boolean>;
  /** As `ask`, but always in the browser, so that the host never sees the answer. */
  visit<Form extends z.ZodType>(message: string, form: Form): Promise<z.output<Form> | undefined>;
  /** Asks the host's model, and gives its text. */
  sample(prompt: string, options?: Partial<CreateMessageRequestParams>): Promise<string>;
  sample(
    request: CreateMessageRequestParams,
    options?: QuestionOptions,
  ): Promise<CreateMessageResult>;
  /** The folders that the host has open. */
  roots(options?: QuestionOptions): Promise<Root[]>;
}
