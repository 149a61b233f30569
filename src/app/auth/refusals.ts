import type { Caller } from "../../kit/features/access.ts";
import { nameLimit } from "../../kit/limits.ts";
import { describeError } from "../../kit/log.ts";
import type { Runtime } from "../../kit/runtime.ts";
import { maskKnown } from "../../kit/secrets.ts";
import { refusal } from "../http/refusal.ts";
import type { Denied } from "./grant.ts";
import type { ProtectedResource } from "./protected-resource.ts";
import { RateLimit } from "./rate-limit.ts";

/** Tells a client and the log why a request was turned away, in the words of RFC 6750. */
export class Refusals {
  #failures: RateLimit;
  #outages = new RateLimit(10);

  constructor(
    private runtime: Runtime,
    private trustProxy: boolean,
    private oauth?: ProtectedResource,
  ) {
    this.#failures = new RateLimit(runtime.limits.maxFailedSignIns);
  }

  /** Called only once a token has failed, so that no failure can lock out a neighbour. */
  async failedSignIn(
    denied: Denied,
    request: Request,
    info: Deno.ServeHandlerInfo,
  ): Promise<Response> {
    if (denied.kind === "unchecked") return this.denial(denied, request);
    const { clientAddress } = await import("./client-address.ts");
    const { log, limits } = this.runtime;
    const address = clientAddress(request, info, this.trustProxy);
    const wait = this.#failures.take(address);
    if (!wait) log.event("warning", "A sign-in failed", { cause: denied.cause, address });
    // A client needs its 401 to begin signing in, or to refresh its token.
    if (!wait || denied.kind !== "invalid") return this.denial(denied, request);
    const limit = nameLimit(limits, "maxFailedSignIns");
    return refusal(429, `${denied.cause}, and too many sign-ins have failed (${limit}).`, {
      "retry-after": String(wait),
    });
  }

  denial({ kind, cause }: Denied, request: Request): Response {
    if (kind === "unchecked") return refusal(503, `${cause}. Try again.`, { "retry-after": "1" });
    const problem = kind === "missing" ? {} : { error: "invalid_token", error_description: cause };
    const challenge = this.#challenge(request, { ...problem, scope: this.oauth?.scopes.join(" ") });
    const advice = "Send a valid one in the Authorization header, as a bearer token.";
    return refusal(401, `${cause}. ${advice}`, { "www-authenticate": challenge });
  }

  /** Logs that `caller` lacks some of `scopes`, and gives the `WWW-Authenticate` header for it. */
  scopeChallenge(caller: Caller, scopes: readonly string[], request: Request): string {
    const missing = scopes.filter((scope) => !caller.scopes.includes(scope));
    const cause = `The token is missing scope ${missing.join(" ")}`;
    this.runtime.log.event("warning", "A request was refused", { cause, caller: caller.id });
    return this.#challenge(request, {
      error: "insufficient_scope",
      scope: (this.oauth?.stepUp(caller, scopes) ?? scopes).join(" "),
      error_description: cause,
    });
  }

  /** Logs why a token could not be checked. A hook's error may quote the token. */
  logOutage = (error: unknown, token: string): void => {
    if (this.#outages.take("")) return;
    const cause = maskKnown(describeError(error), [token]);
    this.runtime.log.event("error", "A token could not be checked", { cause });
  };

  #challenge(request: Request, params: Record<string, string | undefined>): string {
    const all = { ...params, resource_metadata: this.oauth?.metadataUrl(request) };
    const pairs = Object.entries(all).flatMap(([name, value]) => value ? `${name}="${value}"` : []);
    return `Bearer ${pairs.join(", ")}`.trim();
  }
}
