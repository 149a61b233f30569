import { SetupError } from "../errors.ts";
import { preview } from "../json.ts";
import type { Prompt } from "./prompt.ts";
import type { Resource } from "./resource.ts";
import type { Schedule } from "./schedule.ts";
import type { Source } from "./source.ts";
import type { Tool } from "./tool.ts";

export type Feature = Tool | Resource | Prompt | Source | Schedule;

/** Features, in any nesting of arrays. */
export type Features = readonly (Feature | Features)[];

export interface ServerOptions {
  name: string;
  version: string;
  title?: string;
  description?: string;
  /** What a model should know before it uses the server. */
  instructions?: string;
  features: Features;
}

export interface Server extends ServerOptions {
  readonly features: readonly Feature[];
}

const KINDS = ["tool", "resource", "prompt", "source", "schedule"];

/**
 * Puts features together as a server.
 *
 * @example
 * ```ts
 * const server = defineServer({ name: "notes", version: "1.0.0", features: [] });
 * ```
 */
export function defineServer(options: ServerOptions): Server {
  if (!options.name || !options.version) {
    throw new SetupError('The server needs a name and a version, such as "1.0.0".');
  }
  const features = flatten(options.features);
  // Features with `enabled` may share a name, so long as only one is on. Start-up checks those.
  checkUnique(features.filter((feature) => feature.enabled === undefined));
  for (const feature of features) {
    if (feature.kind !== "schedule") continue;
    if (features.some(({ kind, name }) => kind === "tool" && name === feature.tool)) continue;
    if (features.some(({ kind }) => kind === "source")) continue;
    throw new SetupError(`A schedule names the tool "${feature.tool}". Add that tool to features.`);
  }
  return { ...options, features };
}

/** The features in a nested list, in order. */
export function flatten(features: Features): Feature[] {
  return features.flatMap((item) => {
    if (Array.isArray(item)) return flatten(item);
    const { kind } = Object(item);
    // `Array.isArray` does not narrow a readonly array away.
    if (KINDS.includes(kind)) return [item as Feature];
    throw new SetupError(
      kind === "setting" || kind === "service"
        ? `A ${kind} is not listed in features: declaring it is enough. Remove it from the list.`
        : item instanceof Promise
        ? "One of the features is a promise. Put await before it."
        : `${preview(item)} is not a feature. Make it with tool(), resource() or prompt().`,
    );
  });
}

/** What tells a feature from every other. */
export function identity(feature: Feature): string {
  return `${feature.kind} "${feature.kind === "resource" ? feature.uri : feature.name}"`;
}

export function checkUnique(features: readonly Feature[]): void {
  const seen = new Set<string>();
  for (const id of features.map(identity)) {
    if (seen.has(id)) throw new SetupError(`The ${id} is defined twice. Rename or remove one.`);
    seen.add(id);
  }
}
