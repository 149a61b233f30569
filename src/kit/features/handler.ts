import type { Context } from "../call/context.ts";
import { SetupError } from "../errors.ts";
import { type JsonObject, preview } from "../json.ts";
import type { MaybePromise } from "../maybe-promise.ts";
import { type Access, isScope } from "./access.ts";
import type { Setting } from "./setting.ts";

export type Kind = "tool" | "resource" | "prompt";

/** Whether a feature exists: fixed, on when a setting has a value, or worked out from settings. */
export type Enabled = boolean | Setting | ((use: <T>(setting: Setting<T>) => T) => boolean);

/** What tools, resources and prompts have in common. */
export interface FeatureOptions {
  name: string;
  description: string;
  access: Access;
  title?: string;
  enabled?: Enabled;
  /** `false` leaves the feature out of lists. It can still be used by name. */
  listed?: boolean;
  /** Replaces the server's deadline for this feature. */
  timeoutMs?: number;
  /** Private hosts (`db.internal`, `10.0.0.5:8080`, or a URL) that `ctx.fetch` may reach here. */
  allowHosts?: readonly (string | Setting<string | undefined>)[];
  icons?: readonly { src: string; mimeType?: string; sizes?: string[] }[];
  /** Sent as `_meta` in lists. */
  meta?: JsonObject;
}

/** A feature as the pipeline sees it: three functions, and the rules for calling them. */
export interface Handler extends FeatureOptions {
  readonly kind: Kind;
  /** Checks the arguments. For a resource, they are its URI. */
  parse(args: unknown): MaybePromise<unknown>;
  run(args: unknown, ctx: Context): unknown;
  /** Turns what `run` returned into a protocol result. */
  render(value: unknown, args: unknown): MaybePromise<JsonObject>;
}

/** Checks the options that every feature has, and returns how messages name this feature. */
export function checkOptions(kind: Kind, options: FeatureOptions, handler: unknown): string {
  const { name, description, access, timeoutMs } = options;
  const label = `${kind} ${preview(name)}`;
  const fail = (problem: string): never => {
    throw new SetupError(`The ${label} ${problem}.`);
  };
  // The protocol allows more, but model APIs refuse it, and hosts then drop the whole server.
  if (typeof name !== "string" || !(kind === "tool" ? /^[\w-]{1,64}$/ : /^.+$/).test(name)) {
    fail('needs a name of 1 to 64 letters, digits, "-" or "_"');
  }
  if (typeof description !== "string" || description.trim() === "") {
    fail("needs a description that says what it does and when to use it");
  }
  if (access !== "open" && !(Array.isArray(access) && access.length > 0 && access.every(isScope))) {
    fail('needs access: "open" for every caller, or a list of scopes such as ["notes:write"]');
  }
  if (timeoutMs !== undefined && !(timeoutMs > 0)) fail("needs a timeoutMs above zero");
  if (typeof handler !== "function") {
    fail(`needs a ${kind === "resource" ? "read" : "run"} function`);
  }
  return label;
}

/** The part of a list entry that is the same for every kind of feature. */
export function commonListing({ name, title, description, icons, meta }: FeatureOptions): Listing {
  return { name, title, description, icons, _meta: meta };
}

/** A feature as a client sees it in a list. */
export interface Listing extends JsonObject {
  name: string;
  description: string;
}
