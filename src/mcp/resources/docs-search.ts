import { aiSearch, localSearch } from "../../addons/search/mod.ts";

/** The resource `aisearch://docs?query=...`, and the tool `search-docs`. */
export const docsSearch = aiSearch({
  name: "docs",
  description: "Search this server's manual. Use it for questions about this server, " +
    "not for the web. Gives the best passage, and up to five sources.",
  access: "open",
  binding: localSearch({ folder: new URL("../../../docs/", import.meta.url), baseUrl: "docs/" }),
});
