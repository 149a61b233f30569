/**
 * Puts many tools behind three: `search`, `describe` and `call`. See docs/catalog.md.
 *
 * @module
 */
import { z } from "zod";
import {
  type Access,
  type Feature,
  type Features,
  flatten,
  type Listing,
  rawResult,
  type Service,
  service,
  tool,
} from "../../kit/mod.ts";
import { type ScriptOptions, scriptTool } from "./script.ts";
import { belongsOnShelf, Shelf } from "./shelf.ts";

const MAX_SUMMARY = 200;

export interface CatalogOptions extends ScriptOptions {
  /** Their tools leave the list, as do those that a source among them provides later. */
  features: Features;
  /** What the tools are for, such as "GitHub's API". It tells a model when to search. */
  about?: string;
  /** Who may use the catalog. Each tool in it keeps its own `access`. The default is `"open"`. */
  access?: Access;
  /** Goes before the catalog's own names: `"crm"` gives `crm_search`. */
  prefix?: string;
}

/**
 * For a server with too many tools to list.
 *
 * @example
 * ```ts ignore
 * defineServer({ name: "shop", version: "1.0.0", features: [catalog({ features: shopTools })] });
 * ```
 */
export function catalog(options: CatalogOptions): Feature[] {
  const { about, sandbox, access = "open" } = options;
  const prefix = options.prefix ? `${options.prefix}_` : "";
  const features = flatten(options.features);
  const shelf = service(() => {
    const shelf = new Shelf();
    shelf.stock("", features);
    return shelf;
  });
  const name = z.string().describe(`A tool's name, from ${prefix}search`);

  const search = tool({
    name: `${prefix}search`,
    description: `Find a tool in the catalog${about ? ` of ${about}` : ""}, which has many that ` +
      `are not listed. Then use ${prefix}describe for its arguments, and ${prefix}call to run it.`,
    access,
    annotations: { readOnlyHint: true },
    input: z.object({
      query: z.string().trim().min(1).max(500).describe("What you want to do, in a few words"),
      limit: z.number().int().min(1).max(50).default(10).describe("The most tools to return"),
    }),
    output: z.object({ tools: z.array(z.object({ name: z.string(), summary: z.string() })) }),
    async run({ query, limit }, ctx) {
      const tools = await ctx.use(shelf);
      const found = (await tools.search(query, ctx)).slice(0, limit);
      return { tools: found.map((one) => ({ name: one.name, summary: summaryOf(one) })) };
    },
  });

  const describe = tool({
    name: `${prefix}describe`,
    description: "Gives the whole description and the arguments of one tool in the catalog. " +
      "Use it before you call a tool whose arguments you do not know.",
    access,
    annotations: { readOnlyHint: true },
    input: z.object({ name }),
    run: async ({ name }, ctx) => (await ctx.use(shelf)).get(name, ctx),
  });

  const call = tool({
    name: `${prefix}call`,
    description: `Run one tool in the catalog, with the arguments that ${prefix}describe gives. ` +
      `Use it only for a tool from ${prefix}search. Returns that tool's result.`,
    access,
    input: z.object({
      name,
      arguments: z.looseObject({}).default({}).describe("The tool's arguments"),
    }),
    async run({ name, arguments: args }, ctx) {
      (await ctx.use(shelf)).get(name, ctx);
      return rawResult(await ctx.call(name, args));
    },
  });

  const script = sandbox ? [scriptTool(sandbox, shelf, { ...options, prefix, access })] : [];
  const shelved = features.map((feature) => unlisted(feature, shelf));
  return [search, describe, call, ...script, ...shelved];
}

function unlisted(feature: Feature, shelf: Service<Shelf>): Feature {
  if (belongsOnShelf(feature)) return { ...feature, listed: false };
  if (feature.kind !== "source") return feature;
  return {
    ...feature,
    async start(ctx) {
      const started = await ctx.use(shelf);
      await feature.start({
        ...ctx,
        provide(provided, onTaken) {
          const originals = new Map(flatten(provided).map((one) => [unlisted(one, shelf), one]));
          const drop = (one: Feature): void => {
            onTaken?.(originals.get(one)!);
            originals.delete(one);
          };
          ctx.provide([...originals.keys()], onTaken && drop);
          started.stock(`source ${feature.name}`, [...originals.values()]);
        },
      });
    },
  };
}

function summaryOf({ title, description }: Listing): string {
  const [line] = description.trim().split("\n", 1);
  const summary = title && !line.startsWith(String(title)) ? `${title}: ${line}` : line;
  return summary.length > MAX_SUMMARY
    ? `${summary.slice(0, MAX_SUMMARY).toWellFormed()}…`
    : summary;
}
