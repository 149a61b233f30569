import { setTimeout as delay } from "node:timers/promises";
import type { Caller } from "../../kit/features/access.ts";
import { andThen, type MaybePromise } from "../../kit/maybe-promise.ts";
import type { Runtime } from "../../kit/runtime.ts";
import type { OpenRequests } from "../http/open-requests.ts";
import { refusal } from "../http/refusal.ts";
import { flags } from "../settings/flags.ts";
import type { Shell } from "../shell.ts";
import { Denied, type Grant } from "./grant.ts";
import { localCaller } from "./local-caller.ts";
import type { ProtectedResource } from "./protected-resource.ts";
import { RateLimit } from "./rate-limit.ts";
import { Refusals } from "./refusals.ts";
import { fixedSource, hookSource, storedSource } from "./token-sources.ts";
import { Tokens } from "./tokens.ts";
import { Verifier } from "./verifier.ts";

const SYNC_MS = 500;

/** Decides who an HTTP request is from, and whether they may go on. */
export class Gate {
  readonly tokens: Tokens;
  readonly refusals: Refusals;
  #verifier: Verifier;
  #requests?: RateLimit;
  #isConfigured: boolean;

  private constructor(shell: Shell, private runtime: Runtime, readonly oauth?: ProtectedResource) {
    const { config, hooks } = shell;
    const [secret, rate] = [config.get(flags.bearerToken), config.get(flags.rateLimit)];
    this.tokens = new Tokens(runtime.store);
    this.refusals = new Refusals(runtime, config.get(flags.trustProxy), oauth);
    const sources = [
      secret ? fixedSource(secret) : [],
      storedSource(this.tokens),
      oauth?.issuer ?? [],
      hooks.verifyToken ? hookSource(hooks) : [],
    ].flat();
    this.#verifier = new Verifier(this.tokens, sources, this.refusals.logOutage);
    this.#isConfigured = Boolean(secret || oauth || hooks.verifyToken);
    if (rate > 0) this.#requests = new RateLimit(rate);
  }

  static async open(shell: Shell): Promise<Gate> {
    const runtime = await shell.open();
    const issuer = shell.config.get(flags.oauthIssuer);
    const oauth = issuer === undefined
      ? undefined
      : new (await import("./protected-resource.ts")).ProtectedResource(shell, runtime, issuer);
    const gate = new Gate(shell, runtime, oauth);
    await gate.#verifier.sync();
    return gate;
  }

  /** True if a way to authenticate has been set up. It never goes back to false. */
  get hasAuthentication(): boolean {
    return this.#isConfigured || this.#verifier.hasIssued;
  }

  /** The caller, or the response that turns the request away. Only a header counts: no cookie. */
  identify(request: Request, info: Deno.ServeHandlerInfo): MaybePromise<Caller | Response> {
    if (!this.hasAuthentication) return localCaller(request);
    const grant = this.signIn(request.headers.get("authorization"), request, info);
    return andThen(grant, callerOf);
  }

  /** As `identify`, for an `Authorization` value that may have come some other way. */
  signIn(
    header: string | null,
    request: Request,
    info: Deno.ServeHandlerInfo,
  ): MaybePromise<Grant | Response> {
    return andThen<Grant | Denied, Grant | Response>(
      this.#verifier.verify(header),
      (grant) =>
        grant instanceof Denied
          ? this.refusals.failedSignIn(grant, request, info)
          : this.charge(grant.caller, 1) ?? grant,
    );
  }

  /** Once a body is in: its token must still hold, and each message of a batch is a request. */
  confirm(caller: Caller, request: Request, message: unknown): MaybePromise<Response | undefined> {
    if (!this.hasAuthentication) return undefined;
    return andThen(this.#verifier.recheck(caller), (denied) => {
      if (denied) return this.refusals.denial(denied, request);
      const more = Array.isArray(message) ? message.length - 1 : 0;
      return more > 0 ? this.charge(caller, more) : undefined;
    });
  }

  /** Counts requests against the caller's rate. Gives the refusal if they are past it. */
  charge(caller: Caller, count: number): Response | undefined {
    const wait = this.#requests?.take(caller.id, count);
    if (!wait) return undefined;
    const message = `Too many requests (--rate-limit is ${this.#requests?.perMinute} a minute).`;
    return refusal(429, message, { "retry-after": String(wait) });
  }

  /** Until the server stops: hears of changes to tokens, and ends the requests that they shut out. */
  async watch(open: OpenRequests): Promise<void> {
    while (!this.runtime.stopping.aborted) {
      // The feed reports a store that cannot be reached.
      await this.#verifier.sync().catch(() => {});
      if (this.hasAuthentication) {
        open.cancelIf(({ caller, isListener }) => {
          // An answer that has to be waited for will be there at the next turn.
          const denied = this.#verifier.recheck(caller);
          // A call that began in time may finish, though its token has run out since.
          return denied instanceof Denied && (denied.kind !== "expired" || isListener === true);
        });
      }
      await delay(SYNC_MS);
    }
  }
}

function callerOf(grant: Grant | Response): Caller | Response {
  return grant instanceof Response ? grant : grant.caller;
}
