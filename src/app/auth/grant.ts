import { type Caller, isScope } from "../../kit/features/access.ts";
import type { Identity } from "../hooks.ts";

/** What a good token stands for. */
export interface Grant {
  /** Its id starts with the name of its source, so that no source can speak for another. */
  caller: Caller;
  expiresAt: number;
  /** A stored token's hash, by which it can be looked up again. */
  hash?: string;
}

/** Why a token does not get in. The cause goes in a header, so it holds none of a client's text. */
export class Denied {
  constructor(
    readonly cause: string,
    /** With "unchecked", the fault is ours: whatever knows the token could not be asked. */
    readonly kind: "missing" | "invalid" | "expired" | "unchecked" = "invalid",
  ) {}
}

export const MISSING: Denied = new Denied("No token was sent", "missing");
export const UNKNOWN: Denied = new Denied("The token is not known");
export const EXPIRED: Denied = new Denied("The token has expired", "expired");
export const UNCHECKED: Denied = new Denied("The token cannot be checked just now", "unchecked");

/** The grant for an identity from outside this server: an issuer's, or a hook's. */
export function grantOf(prefix: string, identity: Identity): Grant {
  const { id, scopes = [], everyScope, claims = {}, expiresAt = Infinity } = identity;
  if (typeof id !== "string" || id === "" || !id.isWellFormed() || !Array.isArray(scopes)) {
    throw new TypeError("An identity needs an id that is text, and scopes that are an array.");
  }
  // Others choose the names of scopes and groups, and here "*" would mean every scope.
  const named = scopes.filter((scope) => isScope(scope) && scope !== "*");
  const held = everyScope === true ? ["*"] : [...new Set(named)].sort();
  // Claims are stored with a paused call, so they must be plain data.
  const plain = JSON.parse(JSON.stringify(claims));
  return { caller: { id: prefix + id, scopes: held, claims: plain }, expiresAt };
}
