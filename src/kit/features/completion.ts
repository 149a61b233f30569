import type { Context } from "../call/context.ts";
import type { MaybePromise } from "../maybe-promise.ts";
import type { FeatureOptions, Handler, Kind } from "./handler.ts";

const MAX_VALUES = 100;

/** Suggestions for one argument: a list to filter by what was typed, or a function. */
export type Completer =
  | readonly string[]
  | ((typed: string, ctx: Context, others: Record<string, string>) => MaybePromise<string[]>);

export interface CompletionRequest {
  name: string;
  value: string;
  others: Record<string, string>;
}

/** The handler that answers `completion/complete` for a feature, under that feature's rules. */
export function completionHandler(
  kind: Kind,
  options: FeatureOptions,
  completers: Record<string, Completer | undefined>,
): Handler {
  return {
    ...options,
    kind,
    parse: (request) => request,
    run({ name, value, others }: CompletionRequest, ctx: Context) {
      const completer = Object.hasOwn(completers, name) ? completers[name] ?? [] : [];
      if (typeof completer === "function") return completer(value, ctx, others);
      return completer.filter((choice) => choice.toLowerCase().startsWith(value.toLowerCase()));
    },
    render: (values: string[]) => ({
      completion: {
        values: values.slice(0, MAX_VALUES),
        total: values.length,
        hasMore: values.length > MAX_VALUES,
      },
    }),
  };
}
