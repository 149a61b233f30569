import {
  type Context,
  type Feature,
  type Listing,
  preview,
  type Tool,
  ToolError,
} from "../../kit/mod.ts";
import type { Ranking } from "./ranking.ts";

/** False for a tool that its author keeps from the model: unlisted, or for an MCP App alone. */
export function belongsOnShelf(feature: Feature): feature is Tool {
  if (feature.kind !== "tool" || feature.listed === false) return false;
  const { visibility } = Object(Object(feature.listing._meta).ui);
  return !Array.isArray(visibility) || visibility.includes("model");
}

/** The tools that one catalog holds, in one running server. One index serves every caller. */
export class Shelf {
  #bySupplier = new Map<string, Listing[]>();
  #ranking?: Promise<Ranking>;
  /** By the kit's list for one set of scopes, and dropped with it. */
  #allowed = new WeakMap<readonly Listing[], Map<string, Listing>>();

  /** Replaces a supplier's tools. */
  stock(supplier: string, features: readonly Feature[]): void {
    const tools = features.filter(belongsOnShelf);
    this.#bySupplier.set(supplier, tools.map((tool) => tool.listing));
    this.#ranking = undefined;
    this.#allowed = new WeakMap();
  }

  /** The caller's tools that match `query`, best first. */
  async search(query: string, ctx: Context): Promise<Listing[]> {
    this.#ranking ??= import("./ranking.ts").then(({ rankingOf }) => rankingOf(this.#all));
    const ranking = await this.#ranking;
    const allowed = this.#allowedFor(ctx);
    return ranking(query, (tool) => allowed.get(tool.name) === tool);
  }

  /** Throws the same words for a tool that is off limits as for one that does not exist. */
  get(name: string, ctx: Context): Listing {
    const tool = this.#allowedFor(ctx).get(name);
    if (tool) return tool;
    throw new ToolError(`The catalog has no tool ${preview(name)}. Search it to find the name.`);
  }

  get #all(): Listing[] {
    return [...this.#bySupplier.values()].flat();
  }

  #allowedFor(ctx: Context): Map<string, Listing> {
    const usable = ctx.list("tools");
    let allowed = this.#allowed.get(usable);
    if (!allowed) {
      const held = new Set(this.#all);
      allowed = new Map(usable.filter((tool) => held.has(tool)).map((tool) => [tool.name, tool]));
      this.#allowed.set(usable, allowed);
    }
    return allowed;
  }
}
