import { z } from "zod";
import { type Context, tool, ToolError } from "../../kit/mod.ts";

const MAX_REDIRECTS = 10;
const OF_INTEREST =
  /^(content-(type|length|language|security-policy)|cache-control|etag|last-modified|server|strict-transport-security|x-(frame|content-type)-options)$/;

const websiteInfo = z.object({
  url: z.string().describe("Where the redirects end"),
  status: z.number(),
  statusText: z.string(),
  redirects: z.array(z.object({ url: z.string(), status: z.number() })),
  headers: z.record(z.string(), z.string()),
  timeMs: z.number().describe("Until the last reply's headers, with redirects"),
});
export type WebsiteInfo = z.output<typeof websiteInfo>;

export const fetchWebsiteInfo = tool({
  name: "fetch-website-info",
  description: "Check a public web address. Use it to see whether a site is up or where a link " +
    "leads, not to read a page. Returns the status, redirects, timing and main headers.",
  access: "open",
  annotations: { readOnlyHint: true, openWorldHint: true },
  ui: "fetch-website-info",
  timeoutMs: 20_000,
  input: z.object({ url: z.url({ protocol: /^https?$/ }).describe("With http:// or https://") }),
  output: websiteInfo,
  async run(args, ctx) {
    const started = performance.now();
    const redirects: WebsiteInfo["redirects"] = [];
    for (let url = new URL(args.url); redirects.length <= MAX_REDIRECTS;) {
      const { status, statusText, headers } = await headersOf(url, ctx);
      const location = status >= 300 && status < 400 && headers.get("location");
      const next = location && URL.parse(location, url);
      if (!next) {
        const kept = Object.fromEntries([...headers].filter(([name]) => OF_INTEREST.test(name)));
        const timeMs = Math.round(performance.now() - started);
        return { url: url.href, status, statusText, redirects, headers: kept, timeMs };
      }
      redirects.push({ url: url.href, status });
      url = next;
    }
    throw new ToolError(`${args.url} redirects more than ${MAX_REDIRECTS} times.`);
  },
});

// GET, because many sites answer HEAD wrongly. The body is never read.
async function headersOf(url: URL, ctx: Context): Promise<Response> {
  try {
    const response = await ctx.fetch(url, { redirect: "manual" });
    await response.body?.cancel();
    return response;
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    const { message } = error.cause instanceof Error ? error.cause : error;
    throw new ToolError(`Could not reach ${url.host}: ${message}`);
  }
}
