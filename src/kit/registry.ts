import QuickLRU from "quick-lru";
import { ErrorCode, Refusal, RpcError } from "./errors.ts";
import { type Caller, mayUse } from "./features/access.ts";
import type { Kind, Listing } from "./features/handler.ts";
import type { Prompt } from "./features/prompt.ts";
import { type Resource, unknownResource } from "./features/resource.ts";
import { checkUnique } from "./features/server.ts";
import type { Tool } from "./features/tool.ts";
import { isForAppsOnly } from "./features/ui.ts";
import { digest } from "./ids.ts";
import { preview } from "./json.ts";

export type Callable = Tool | Resource | Prompt;
export type ListName = "tools" | "prompts" | "resources" | "resourceTemplates";

/** An immutable lookup of the features that exist now. A change makes a new one. */
export class Registry {
  readonly tools: Map<string, Tool> = new Map();
  readonly prompts: Map<string, Prompt> = new Map();
  /** By URI, or by template as it is written. */
  readonly resources: Map<string, Resource> = new Map();
  readonly hasTasks: boolean;
  readonly hasApps: boolean;
  #templates: Resource[] = [];
  /** The scopes that make a difference. A token's others must not make a view of their own. */
  #scopes = new Set(["*"]);
  #views = new QuickLRU<string, View>({ maxSize: 32 });

  constructor(readonly features: readonly Callable[]) {
    checkUnique(features);
    for (const feature of features) {
      if (feature.kind === "tool") this.tools.set(feature.name, feature);
      else if (feature.kind === "prompt") this.prompts.set(feature.name, feature);
      else this.resources.set(feature.uri, feature);
      if (feature.kind === "resource" && feature.template) this.#templates.push(feature);
      if (feature.access !== "open") feature.access.forEach((scope) => this.#scopes.add(scope));
    }
    this.hasTasks = features.some((feature) => feature.kind === "tool" && feature.task);
    this.hasApps = features.some((feature) => feature.kind === "tool" && feature.ui);
  }

  /** The feature with this name or URI, whoever may use it. */
  lookUp(kind: Kind, name: string): Callable | undefined {
    if (kind === "tool") return this.tools.get(name);
    if (kind === "prompt") return this.prompts.get(name);
    const exact = this.resources.get(name);
    if (exact && !exact.template) return exact;
    // The first that matches, unless it would leave a later one, and that one's access, no URI.
    return this.#templates.filter(({ template }) => template?.match(name))
      .reduce<Resource | undefined>((a, b) => !a || isWider(a, b) ? b : a, undefined);
  }

  /** The feature with this name or URI. Throws unless it exists and `caller` may use it. */
  find(kind: Kind, name: string, caller: Caller): Callable {
    return admit(this.lookUp(kind, name), kind, name, caller);
  }

  /**
   * What `caller` may use. Callers with the same scopes share one view. Only a host with MCP Apps
   * knows to keep a page's own tools from its model, so no other is shown them.
   */
  view(caller: Caller, withApps = false): View {
    const scopes = caller.scopes.filter((scope) => this.#scopes.has(scope));
    const key = `${withApps && this.hasApps} ${scopes.sort().join(" ")}`;
    let view = this.#views.get(key);
    if (!view) {
      const usable = this.features.filter((feature) => mayUse(caller, feature.access));
      view = new View(withApps ? usable : usable.filter((feature) => !isForAppsOnly(feature)));
      this.#views.set(key, view);
    }
    return view;
  }
}

/** The scope gate. A feature that is off limits gets the same words as one that does not exist. */
export function admit<T extends Pick<Callable, "access">>(
  feature: T | undefined,
  kind: Kind,
  name: string,
  caller: Caller,
): T {
  if (feature && mayUse(caller, feature.access)) return feature;
  const error = kind === "resource"
    ? unknownResource(name)
    : new RpcError(ErrorCode.invalidParams, `Unknown ${kind}: ${preview(name)}`);
  if (!feature || feature.access === "open") throw error;
  const refusal = new Refusal(403, error.code, error.message, error.data);
  refusal.scopes = feature.access;
  throw refusal;
}

/** The features that one set of scopes reaches, with their lists prepared on first use. */
export class View {
  #listings: Partial<Record<ListName, readonly Listing[]>> = {};
  #json: Partial<Record<ListName, string>> = {};
  #hashes: Partial<Record<ListName, string>> = {};
  /** The templates that list their instances. */
  readonly listable: Resource[];

  constructor(readonly features: readonly Callable[]) {
    this.listable = features.filter((feature) => feature.kind === "resource")
      .filter((resource) => resource.instances && resource.listed !== false);
  }

  /** The entries of a list, with those that are usable but not listed. */
  all(list: ListName): readonly Listing[] {
    return this.#listings[list] ??= this.#of(list).map((feature) => feature.listing);
  }

  listed(list: ListName): Listing[] {
    return this.#of(list).filter((one) => one.listed !== false).map((one) => one.listing);
  }

  /** `listed`, as JSON. */
  json(list: ListName): string {
    return this.#json[list] ??= JSON.stringify(this.listed(list));
  }

  /** Changes when the list does. */
  hash(list: ListName): string {
    return this.#hashes[list] ??= digest(this.json(list));
  }

  #of(list: ListName): Callable[] {
    return this.features.filter((feature) => listOf(feature) === list);
  }
}

function listOf(feature: Callable): ListName {
  return feature.kind === "resource" && feature.template ? "resourceTemplates" : `${feature.kind}s`;
}

function isWider({ template: a }: Resource, { template: b }: Resource): boolean {
  return Boolean(a?.sample && b?.sample && a.match(b.sample) && !b.match(a.sample));
}
