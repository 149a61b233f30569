import type { Context, Hono } from "hono";
import type { Caller } from "../kit/features/access.ts";
import type { JsonObject } from "../kit/json.ts";
import type { MaybePromise } from "../kit/maybe-promise.ts";
import type { Space } from "../kit/store/space.ts";

/** What a caller may do. */
export interface Rights {
  /** A `"*"` here is dropped, because such lists tend to come from outside. */
  scopes?: readonly string[];
  everyScope?: boolean;
}

/** Who a token belongs to. */
export interface Identity extends Rights {
  /** Names the owner of sessions, tasks and data, so it must outlive the token. */
  id: string;
  /** Given to handlers as `ctx.caller.claims`, and stored with a call that pauses. */
  claims?: JsonObject;
  /** In milliseconds, as `Date.now()` counts. */
  expiresAt?: number;
}

/** The places where `main.ts` can extend the shell. */
export interface Hooks {
  /**
   * Adds HTTP routes, such as webhooks. They pass the Host and Origin checks, and are open to
   * anyone unless they call `identify`, which gives the caller or the response to send instead.
   * `store` is the handlers' `ctx.store.shared`.
   */
  routes?(app: Hono, kit: {
    store: Space;
    changed(uri: string): void;
    identify(c: Context): Promise<Caller | Response>;
  }): void;

  /**
   * Checks a bearer token that is neither this server's nor its issuer's JWT. Give `undefined` to
   * refuse it (401); throw if you cannot tell (503). With this hook, HTTP always needs a token.
   */
  verifyToken?(token: string, options: { signal: AbortSignal }): MaybePromise<Identity | undefined>;

  /**
   * Turns the claims of a JWT that has passed every check into scopes. What you leave out is taken
   * from `usual`, which is the token's `sub` and `scope`. Give `undefined` to refuse the user.
   */
  mapClaims?(
    claims: JsonObject,
    usual: { id: string; scopes: string[] },
  ): MaybePromise<(Rights & { id?: string }) | undefined>;

  /**
   * Asked whenever a task of an OAuth or `verifyToken` caller starts or resumes. Give what they may
   * do now, or `undefined` to fail the task. Without it, a task keeps the scopes it began with.
   */
  refreshCaller?(caller: Caller): MaybePromise<Rights | undefined>;
}
