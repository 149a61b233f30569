import { service, type Setting } from "../../kit/mod.ts";
import type { SearchBinding } from "./binding.ts";

export interface LocalOptions {
  /** Use a URL from `import.meta.url`, or a folder setting: hosts start a server anywhere. */
  folder: URL | Setting<string>;
  /** Goes before a file's path in the `url` of a source. */
  baseUrl?: string;
}

/** Full-text search over a folder's Markdown and text files, which are indexed on first use. */
export function localSearch({ folder, baseUrl = "" }: LocalOptions): SearchBinding {
  const index = service(async ({ use }) => {
    const { indexFolder } = await import("./full-text.ts");
    return await indexFolder(folder instanceof URL ? folder : use(folder), baseUrl);
  });
  return { run: async (request, ctx) => (await ctx.use(index))(request) };
}
