/**
 * Serves another MCP server's tools, resources and prompts as this server's own.
 *
 * @module
 */
import {
  type Context,
  type RawResult,
  type Source,
  source,
  type SourceContext,
} from "../../kit/mod.ts";
import { checkOptions, isOn, nameOf, type UpstreamOptions } from "./options.ts";

export type { UpstreamOptions };

export interface Upstream extends Source {
  /** Lets another source call this upstream's tools, whether or not it is mounted. */
  open(ctx: SourceContext): {
    call(tool: string, args: Record<string, unknown>, ctx: Context): Promise<RawResult>;
  };
}

/**
 * Mounts the server at `url`. It need not be up: its features appear when it is.
 *
 * @example
 * ```ts
 * const wiki = await upstream({ url: "http://localhost:4000/mcp", access: "open", prefix: "wiki" });
 * ```
 */
export async function upstream(options: UpstreamOptions): Promise<Upstream> {
  checkOptions(options);
  // These load the MCP client, which is slow, so importing this module must not.
  const [{ follow }, { callTool }, { Link }] = await Promise.all([
    import("./follow.ts"),
    import("./forward.ts"),
    import("./link.ts"),
  ]);
  return {
    ...source({
      name: `upstream ${nameOf(options)}`,
      enabled: (use) => isOn(options, use),
      start: (ctx) => follow(options, ctx),
    }),
    open(ctx) {
      const link = new Link(options, ctx);
      return { call: (name, args, ctx) => callTool(link, { name }, args, ctx) };
    },
  };
}
