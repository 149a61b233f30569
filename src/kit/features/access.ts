import { digest } from "../ids.ts";

/** Who may use a feature: any caller that the server admits, or one with all of these scopes. */
export type Access = "open" | readonly string[];

/** Who is calling. */
export interface Caller {
  /** Stays the same when the caller's token is refreshed or rotated. */
  readonly id: string;
  /** `"*"` stands for every scope. */
  readonly scopes: readonly string[];
  readonly claims: Readonly<Record<string, unknown>>;
}

/** The person at this machine: over stdio, or over loopback HTTP with no authentication. */
export const localUser: Caller = Object.freeze({
  id: "local",
  scopes: Object.freeze(["*"]),
  claims: Object.freeze({}),
});

/** The one rule of access. */
export function mayUse({ scopes }: Caller, access: Access): boolean {
  if (access === "open" || scopes.includes("*")) return true;
  return access.every((scope) => scopes.includes(scope));
}

/** True for text that OAuth allows as a scope. */
export function isScope(text: unknown): text is string {
  return typeof text === "string" && /^[!#-[\]-~]+$/.test(text);
}

const ownerKeys = new WeakMap<Caller, string>();

/** The name under which a caller's records are stored. */
export function ownerKey(caller: Caller): string {
  let key = ownerKeys.get(caller);
  if (!key) ownerKeys.set(caller, key = digest(caller.id));
  return key;
}
