/**
 * Tools that are rows in the store, so that they come and go without a deploy.
 *
 * @module
 */
import { messageOf, type Source, source, type SourceContext } from "../../kit/mod.ts";
import type { StoredToolsOptions } from "./options.ts";
import type { Table } from "./table.ts";

export type { StoredFunction, StoredToolsOptions } from "./options.ts";

const RETRY_MS = 1000;

/**
 * Serves the stored tools, and adds the command `tools add|list|remove`. The options say what a
 * row may name.
 *
 * @example
 * ```ts
 * const stored = storedTools({ functions: { shout: ({ text }) => String(text).toUpperCase() } });
 * ```
 */
export function storedTools(options: StoredToolsOptions = {}): Source {
  return source({
    name: "stored-tools",
    start: (ctx) => follow(options, ctx),
    commands: {
      tools: {
        usage: "add FILE | list [--json] | remove NAME - manage the stored tools",
        run: async (args, ctx) => await (await import("./command.ts")).run(args, options, ctx),
      },
    },
  });
}

/** Serves the rows now, and again whenever any process announces a change. */
function follow(options: StoredToolsOptions, ctx: SourceContext): Promise<void> {
  let table: Table | undefined;
  let loading = Promise.resolve();
  let retry: ReturnType<typeof setTimeout> | undefined;

  async function load(): Promise<void> {
    // A server with no rows loads none of the code for them.
    if (!table && (await ctx.store.list("", { limit: 1 })).length === 0) return;
    table ??= new (await import("./table.ts")).Table(options, ctx);
    for (const { name, problem } of await table.serve()) {
      if (problem) ctx.log("warning", "A stored tool is left out", { tool: name, problem });
    }
  }

  // One at a time, so that an older reading never replaces a newer one.
  function reload(): Promise<void> {
    clearTimeout(retry);
    return loading = loading.then(load).catch((error) => {
      if (ctx.signal.aborted) return;
      ctx.log("error", "The stored tools could not be read", { cause: messageOf(error) });
      retry = setTimeout(reload, RETRY_MS);
    });
  }

  ctx.onAnnounce(reload);
  ctx.onStop(() => clearTimeout(retry));
  return reload();
}
