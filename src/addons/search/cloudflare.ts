import { z } from "zod";
import { type JsonObject, type Setting, ToolError } from "../../kit/mod.ts";
import type { SearchBinding, SearchRequest } from "./binding.ts";

type Value = string | Setting<string | undefined>;

export interface CloudflareOptions {
  accountId: Value;
  /** The name of the AI Search instance. */
  instance: Value;
  token: Value;
}

const completion = z.object({
  choices: z.array(z.object({ message: z.object({ content: z.string() }) })).min(1),
  chunks: z.array(z.object({
    text: z.string(),
    item: z.object({ key: z.string(), metadata: z.looseObject({}).nullish() }).optional(),
  })),
});

/** Cloudflare's AI Search, through its REST API. */
export function cloudflareSearch(options: CloudflareOptions): SearchBinding {
  return {
    async run(request, ctx): Promise<unknown> {
      const [account, instance, token] = [options.accountId, options.instance, options.token]
        .map((value) => typeof value === "string" ? value : ctx.use(value) ?? notSet(value));
      const response = await ctx.fetch(
        `https://api.cloudflare.com/client/v4/accounts/${encodeURIComponent(account)}` +
          `/ai-search/instances/${encodeURIComponent(instance)}/chat/completions`,
        {
          method: "POST",
          headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
          body: JSON.stringify({
            messages: [{ role: "user", content: request.query }],
            ai_search_options: { retrieval: { filters: filtersOf(request) } },
          }),
        },
      );
      if (!response.ok) {
        const detail = (await response.text()).slice(0, 500);
        throw new ToolError(`The search failed: Cloudflare answered ${response.status}. ${detail}`);
      }
      const reply = await response.json();
      const { data } = completion.safeParse(reply);
      if (!data) return reply;
      const sources = data.chunks.map(({ text, item }) => ({
        url: item?.key,
        title: item?.metadata?.title ?? item?.key,
        excerpt: text,
      }));
      return { answer: data.choices[0].message.content, sources };
    },
  };
}

function filtersOf({ metadataFilters, pathFilters = [] }: SearchRequest): JsonObject | undefined {
  if (pathFilters.length === 0) return metadataFilters;
  // Cloudflare's filters have no "or", and one condition for each field.
  if (pathFilters.length > 1 || metadataFilters?.folder !== undefined) {
    throw new ToolError("This search takes one folder at a time. Search once for each.");
  }
  const folder = pathFilters[0].replace(/^\/|\/$/g, "");
  if (folder === "") return metadataFilters;
  // "0" follows "/", so this range is the folder and all that is under it.
  return { ...metadataFilters, folder: { $gte: `${folder}/`, $lt: `${folder}0` } };
}

function notSet({ env }: Setting<unknown>): never {
  throw new ToolError(`The search is not set up: ${env} has no value.`);
}
