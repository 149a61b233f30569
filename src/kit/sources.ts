import { readWholeResult } from "./call/long-text.ts";
import { messageOf, SetupError } from "./errors.ts";
import type { Enabled } from "./features/handler.ts";
import type { Schedule } from "./features/schedule.ts";
import { checkUnique, type Feature, type Features, flatten, identity } from "./features/server.ts";
import type { Source, SourceContext } from "./features/source.ts";
import { pageOf } from "./features/ui.ts";
import { randomId } from "./ids.ts";
import { type Callable, Registry } from "./registry.ts";
import type { Runtime } from "./runtime.ts";
import { GAP } from "./store/feed.ts";
import { space } from "./store/space.ts";
import { jobTool } from "./tasks/job-tool.ts";

/** Keeps the runtime's registry in step with the server's features and its sources. */
export class Sources {
  /** Set once a source has asked for it. */
  serverId?: string;
  #supplied = new Map<Source, Callable[]>();
  #enabled?: Feature[];

  constructor(private runtime: Runtime) {}

  async start(): Promise<void> {
    checkUnique(this.#features);
    this.runtime.registry = this.#compile(this.#supplied);
    const sources = this.#features.filter((feature) => feature.kind === "source");
    await Promise.all(sources.map((source) => source.start(this.contextOf(source))));
    for (const feature of this.#features) {
      if (feature.kind === "schedule") await this.#checkArguments(feature);
    }
  }

  isOn(enabled: Enabled = true): boolean {
    const { use } = this.runtime.services;
    if (typeof enabled === "boolean") return enabled;
    return Boolean(typeof enabled === "function" ? enabled(use) : use(enabled));
  }

  contextOf(source: Source): SourceContext {
    const { services, store, feed, log, limits, stopping, subscriptions } = this.runtime;
    return {
      use: services.use,
      onStop: services.onStop,
      provide: (features, onTaken) => this.#provide(source, features, onTaken),
      serverId: async () =>
        this.serverId ??= await space(store, "server-id/")
          .update<string>(this.runtime.server.name, (id) => id ?? randomId()),
      store: space(store, `source/${encodeURIComponent(source.name)}/`),
      announce: () => feed.publish("source", source.name),
      onAnnounce(listener) {
        feed.on("source", ({ subject }) => subject === source.name ? listener() : undefined);
        feed.on(GAP, listener);
      },
      changed: (uri) => subscriptions.changed(uri),
      log: (level, message, fields) =>
        log.event(level, message, { source: source.name, ...fields }),
      limits,
      signal: stopping,
    };
  }

  // Worked out on first use, since a source's command runs without `start`.
  get #features(): Feature[] {
    return this.#enabled ??= this.runtime.server.features.filter((one) => this.isOn(one.enabled));
  }

  /** No client sees a scheduled task fail, so a mistake must show now. */
  async #checkArguments({ cron, tool, args }: Schedule): Promise<void> {
    try {
      await this.runtime.registry.tools.get(tool)?.parse(JSON.parse(JSON.stringify(args)));
    } catch (error) {
      const problem = messageOf(error).replaceAll("\n", " ");
      throw new SetupError(`Correct the args of the schedule "${cron}". ${problem}`);
    }
  }

  #provide(source: Source, features: Features, onTaken?: (feature: Feature) => void): void {
    let callables = flatten(features).filter(({ enabled }) => this.isOn(enabled)).map((one) => {
      if (one.kind !== "source" && one.kind !== "schedule") return one;
      throw new SetupError(`The source "${source.name}" may supply tools, resources and prompts.`);
    });
    if (onTaken) {
      const others = this.#compile(new Map(this.#supplied).set(source, []));
      const taken = new Set(others.features.map(identity));
      callables = callables.filter((one) => {
        const isFree = !taken.has(identity(one));
        if (isFree) taken.add(identity(one));
        else onTaken(one);
        return isFree;
      });
    }
    // If this throws, as it does for a name that is taken, nothing has changed.
    const registry = this.#compile(new Map(this.#supplied).set(source, callables));
    const before = this.runtime.registry;
    this.#supplied.set(source, callables);
    this.runtime.registry = registry;
    this.runtime.subscriptions.registryChanged(before);
  }

  #compile(supplied: Map<Source, Callable[]>): Registry {
    const features = this.#features.flatMap((feature) => {
      if (feature.kind === "source") return supplied.get(feature) ?? [];
      return feature.kind === "schedule" ? [] : [feature];
    });
    const hasTasks = features.some((feature) => feature.kind === "tool" && feature.task);
    if (hasTasks) features.push(jobTool(this.runtime));
    const pages = features.flatMap((feature) => pageOf(feature, this.runtime.env.staticDir));
    return new Registry([...features, ...pages, readWholeResult(this.runtime)]);
  }
}
