import type { Context } from "../../kit/mod.ts";

export interface SearchRequest {
  /** Never empty. */
  query: string;
  /** Values that a document's metadata must have. */
  metadataFilters?: Record<string, unknown>;
  /** Folders or files, one of which a document must be in. */
  pathFilters?: string[];
}

export interface SearchAnswer {
  answer: string;
  sources: { url?: string; title?: string; excerpt?: string }[];
}

/** A search engine. It returns a `SearchAnswer`, or any other data, which is passed on as it is. */
export interface SearchBinding {
  run(request: SearchRequest, ctx: Context): unknown;
}
