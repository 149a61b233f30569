/**
 * Offers a search engine as the resource `aisearch://NAME` and as a tool. See docs/search.md.
 *
 * @module
 */
import { z } from "zod";
import {
  type Context,
  type Feature,
  type FeatureOptions,
  isObject,
  preview,
  resource,
  tool,
  ToolError,
} from "../../kit/mod.ts";
import type { SearchAnswer, SearchBinding, SearchRequest } from "./binding.ts";

export type { SearchAnswer, SearchBinding, SearchRequest };
export { cloudflareSearch } from "./cloudflare.ts";
export { localSearch } from "./local.ts";

export interface SearchOptions extends FeatureOptions {
  binding: SearchBinding;
}

const request = z.object({
  query: z.string().trim().min(1, "needs some words to search for").max(1000)
    .describe("A question, or some keywords"),
  metadataFilters: z.record(z.string(), z.unknown()).optional()
    .describe("Values that a document's metadata must have"),
  pathFilters: z.array(z.string()).max(100).optional()
    .describe("Search only in these folders or files"),
});

/**
 * Makes the resource `aisearch://NAME{?query,metadataFilters,pathFilters}` and the tool
 * `search-NAME`, since models rarely read resources.
 *
 * @example
 * ```ts
 * const binding = { run: () => ({ answer: "Nine to five.", sources: [] }) };
 * const hours = aiSearch({ name: "hours", description: "Opening hours.", access: "open", binding });
 * ```
 */
export function aiSearch({ binding, ...options }: SearchOptions): Feature[] {
  const address = `aisearch://${options.name}`;
  const search = async (asked: SearchRequest, ctx: Context): Promise<unknown> =>
    answerOf(await binding.run(asked, ctx));
  return [
    tool({
      ...options,
      name: `search-${options.name}`,
      annotations: { readOnlyHint: true },
      input: request,
      run: async (asked, ctx) => JSON.stringify(await search(asked, ctx)),
    }),
    resource({
      ...options,
      uri: `${address}{?query,metadataFilters,pathFilters}`,
      mimeType: "application/json",
      read: async (params, ctx) => JSON.stringify(await search(requestOf(params, address), ctx)),
    }),
  ];
}

/** In a URI, filters are JSON. Paths may also be a list with commas, as RFC 6570 writes one. */
function requestOf(params: Record<string, string | undefined>, address: string): SearchRequest {
  const { query = "", metadataFilters: metadata, pathFilters: paths } = params;
  const { data, error } = request.safeParse({
    query,
    ...metadata && { metadataFilters: fromJson(metadata) },
    ...paths && { pathFilters: paths.startsWith("[") ? fromJson(paths) : paths.split(",") },
  });
  if (data) return data;
  const [{ path, message }] = error.issues;
  throw new ToolError(`${path.join(".")}: ${message}. For example: ${address}?query=some+words`);
}

function fromJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new ToolError(`A filter must be JSON, and ${preview(text)} is not.`);
  }
}

/** An answer with just the public fields of its sources, or else the reply as it is. */
function answerOf(reply: unknown): unknown {
  if (!isObject(reply) || typeof reply.answer !== "string") return reply ?? null;
  const sources = Array.isArray(reply.sources) ? reply.sources.filter(isObject) : [];
  return {
    answer: reply.answer,
    sources: sources.map(({ url, title, excerpt }) => ({ url, title, excerpt })),
  };
}
