import { type Caller, localUser } from "../../kit/features/access.ts";
import { digest } from "../../kit/ids.ts";
import type { MaybePromise } from "../../kit/maybe-promise.ts";
import { refusal } from "../http/refusal.ts";
import type { Config } from "../settings/config.ts";
import { flags } from "../settings/flags.ts";

const tokenHolder: Caller = { id: "bearer-token", scopes: ["*"], claims: {} };

/** Decides who an HTTP request is from. */
export class Gate {
  /** True if a way to authenticate has been set up. */
  readonly hasAuthentication: boolean;
  #hash?: string;

  constructor(config: Config) {
    const token = config.get(flags.bearerToken);
    this.#hash = token && digest(token);
    this.hasAuthentication = token !== undefined;
  }

  /** The caller, or the response that turns the request away. */
  identify({ headers }: Request, _info: Deno.ServeHandlerInfo): MaybePromise<Caller | Response> {
    if (!this.hasAuthentication) return localUser;
    const token = headers.get("authorization")?.match(/^Bearer +(.+)$/i)?.[1];
    // Hashes are compared, so the time that it takes says nothing of the token.
    if (token && digest(token) === this.#hash) return tokenHolder;
    return refusal(401, "This server needs a valid bearer token.", {
      "www-authenticate": "Bearer",
    });
  }

  /** The `WWW-Authenticate` header for a caller who lacks `scopes`. */
  scopeChallenge(scopes: readonly string[]): string {
    return `Bearer error="insufficient_scope", scope="${scopes.join(" ")}"`;
  }
}
