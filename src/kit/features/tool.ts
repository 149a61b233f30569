import type { ToolAnnotations } from "@modelcontextprotocol/client";
import { z } from "zod";
import type { Context } from "../call/context.ts";
import type { JsonObject } from "../json.ts";
import { andThen, type MaybePromise } from "../maybe-promise.ts";
import { type HeaderParam, headerParams } from "../schema/header-params.ts";
import {
  inputParser,
  outputParser,
  type Parsed,
  type Parser,
  type Schema,
} from "../schema/schema.ts";
import { Content, RawResult, toBlock } from "./content.ts";
import {
  checkOptions,
  commonListing,
  type FeatureOptions,
  type Handler,
  type Listing,
} from "./handler.ts";
import { metaWithUi, type UiOptions } from "./ui.ts";
import { structuredResult } from "./result-text.ts";

type Returned<Output> = Output extends z.ZodType ? z.input<Output> | RawResult
  : Output extends Schema ? object
  : string | number | boolean | object | null | void;

/**
 * Adds no value to `Returned`. TypeScript reads a handler before it knows `Output`, and would widen
 * `{ status: "ok" }` to a string, which no enum takes, unless it saw literals among the candidates.
 */
type KeepLiterals<Output> = Output extends undefined ? Literals : never;
type Literals = "" | 0 | true | [] | Literals[] | { [key: string]: Literals };

export type NoInput = z.ZodObject<Record<never, never>>;

export interface ToolOptions<Input extends Schema, Output extends Schema | undefined>
  extends FeatureOptions {
  input?: Input;
  output?: Output;
  /**
   * Runs the tool as a durable background job. `"required"` refuses clients without the tasks
   * extension. `"manual"` starts as an ordinary call, until the handler awaits `ctx.background()`.
   */
  task?: boolean | "required" | "manual";
  annotations?: ToolAnnotations;
  /** The page in `mcp-ui/` on which a host with MCP Apps shows the result. */
  ui?: string | UiOptions;
  run(
    args: Parsed<Input>,
    ctx: Context,
  ): MaybePromise<NoInfer<Returned<Output>> | KeepLiterals<Output>>;
}

export interface Tool extends Handler {
  readonly kind: "tool";
  readonly task?: boolean | "required" | "manual";
  readonly ui?: string | UiOptions;
  readonly listing: Listing;
  readonly headerParams: readonly HeaderParam[];
}

const noInput = z.object({});

/**
 * Defines something that a model can do.
 *
 * @example
 * ```ts
 * const shout = tool({
 *   name: "shout",
 *   description: "Return the text in capitals.",
 *   access: "open",
 *   input: z.object({ text: z.string() }),
 *   run: ({ text }) => text.toUpperCase(),
 * });
 * ```
 */
export function tool<Input extends Schema = NoInput, Output extends Schema | undefined = undefined>(
  options: ToolOptions<Input, Output>,
): Tool {
  const label = checkOptions("tool", options, options.run);
  const input = inputParser(options.input ?? noInput, label);
  const output = options.output && outputParser(options.output, label);
  const run: Tool["run"] = options.run;
  return {
    ...options,
    kind: "tool",
    listing: {
      ...commonListing(options),
      inputSchema: input.json,
      outputSchema: output?.json,
      annotations: options.annotations,
      _meta: metaWithUi(options, label),
    },
    headerParams: headerParams(input.json, label),
    parse: input.parse,
    run: options.task && options.task !== "manual"
      ? (args, ctx) => ctx.background().then(() => run(args, ctx))
      : run,
    render: output ? (value) => renderOutput(value, output) : renderContent,
  };
}

function renderOutput(value: unknown, output: Parser): MaybePromise<JsonObject> {
  if (!(value instanceof RawResult)) return andThen(output.parse(value), structuredResult);
  const { structuredContent, ...rest } = value.result;
  if (rest.isError) return rest;
  return andThen(
    output.parse(structuredContent),
    (data) => ({ ...structuredResult(data), ...rest }),
  );
}

function renderContent(value: unknown): JsonObject {
  if (value instanceof RawResult) return { content: [], ...value.result };
  if (value === undefined) return { content: [] };
  const isPieces = Array.isArray(value) && value.length > 0 &&
    (value.some((piece) => piece instanceof Content) ||
      value.every((piece) => typeof piece === "string"));
  return { content: isPieces ? value.map(toBlock) : [toBlock(value)] };
}
