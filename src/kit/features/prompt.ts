import { z } from "zod";
import type { Context } from "../call/context.ts";
import { SetupError } from "../errors.ts";
import type { MaybePromise } from "../maybe-promise.ts";
import { isRequired, propertiesOf } from "../schema/json-schema.ts";
import { inputParser, type Parsed, type Schema } from "../schema/schema.ts";
import { type Completer, completionHandler } from "./completion.ts";
import { Content, RawResult, toBlock } from "./content.ts";
import {
  checkOptions,
  commonListing,
  type FeatureOptions,
  type Handler,
  type Listing,
} from "./handler.ts";
import type { NoInput } from "./tool.ts";

/** One message of a prompt. Bare text or content is the user's. */
export type Message = string | Content | { role: "user" | "assistant"; content: string | Content };

export interface PromptOptions<Input extends Schema> extends FeatureOptions {
  input?: Input;
  /** Suggestions, by argument. An enum suggests its own values. */
  complete?: { [Name in keyof Parsed<Input>]?: Completer };
  run(args: Parsed<Input>, ctx: Context): MaybePromise<Message | Message[] | RawResult>;
}

export interface Prompt extends Handler {
  readonly kind: "prompt";
  readonly listing: Listing;
  readonly completion?: Handler;
}

/**
 * Defines a message template that the user picks in their host.
 *
 * @example
 * ```ts
 * const explain = prompt({
 *   name: "explain",
 *   description: "Explain a term in plain words.",
 *   access: "open",
 *   input: z.object({ term: z.string() }),
 *   run: ({ term }) => `Explain ${term} in plain words.`,
 * });
 * ```
 */
export function prompt<Input extends Schema = NoInput>(options: PromptOptions<Input>): Prompt {
  const label = checkOptions("prompt", options, options.run);
  const input = inputParser(options.input ?? z.object({}), label);
  const fields = Object.entries(propertiesOf(input.json));
  const completers: Record<string, Completer | undefined> = {};
  for (const [name, field] of fields) {
    if (Array.isArray(field.enum)) completers[name] = field.enum.map(String);
  }
  for (const name of Object.keys(options.complete ?? {})) {
    if (fields.some(([field]) => field === name)) continue;
    throw new SetupError(`The ${label} completes "${name}", which is not in its input.`);
  }
  Object.assign(completers, options.complete);
  const completes = Object.keys(completers).length > 0;
  return {
    ...options,
    kind: "prompt",
    listing: {
      ...commonListing(options),
      arguments: fields.map(([name, { description }]) => {
        return { name, description, required: isRequired(input.json, name) };
      }),
    },
    completion: completes ? completionHandler("prompt", options, completers) : undefined,
    parse: input.parse,
    render(value: Message | Message[] | RawResult) {
      if (value instanceof RawResult) return value.result;
      return { messages: Array.isArray(value) ? value.map(toMessage) : [toMessage(value)] };
    },
  };
}

function toMessage(message: Message): object {
  return typeof message === "string" || message instanceof Content
    ? { role: "user", content: toBlock(message) }
    : { role: message.role, content: toBlock(message.content) };
}
