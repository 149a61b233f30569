import { createRemoteJWKSet, decodeJwt, errors, type JWTPayload, jwtVerify } from "jose";
import * as oauth from "oauth4webapi";
import { SetupError } from "../../kit/errors.ts";
import { untilAborted } from "../../kit/until-aborted.ts";
import type { Hooks } from "../hooks.ts";
import { isLoopback } from "../http/guard.ts";
import { Denied, EXPIRED, type Grant, grantOf } from "./grant.ts";
import type { TokenSource } from "./verifier.ts";

/** Public-key algorithms only: with a shared secret, whoever can check a token can make one. */
const ALGORITHMS = "RS256 RS384 RS512 PS256 PS384 PS512 ES256 ES384 ES512 EdDSA Ed25519".split(" ");
const TIMEOUT_MS = 5000;
/** The least time between two fetches from the issuer that a stranger can bring about. */
const COOLDOWN_MS = 1000;
/** For an issuer whose clock is ahead. Expiry gets no such grace: the verifier checks it again. */
const CLOCK_TOLERANCE_S = 30;

/** The authorization server that we trust: finds its endpoints, and checks its tokens. */
export class Issuer implements TokenSource {
  readonly cacheMs = 60_000;
  #url: URL;
  #metadata?: Promise<oauth.AuthorizationServer>;
  #keys?: ReturnType<typeof createRemoteJWKSet>;

  constructor(readonly url: string, private audiences: () => string[], private hooks: Hooks) {
    this.#url = new URL(url);
    if (!isSafe(this.#url)) throw new SetupError("--oauth-issuer must be https, or on loopback.");
  }

  /** What every request to the issuer is made with. */
  get requestOptions(): { signal: AbortSignal; [oauth.allowInsecureRequests]: boolean } {
    const isLocal = this.#url.protocol === "http:";
    return { signal: AbortSignal.timeout(TIMEOUT_MS), [oauth.allowInsecureRequests]: isLocal };
  }

  metadata(): Promise<oauth.AuthorizationServer> {
    return this.#metadata ??= this.#discover().catch((cause) => {
      setTimeout(() => this.#metadata = undefined, COOLDOWN_MS);
      throw new Error(`The metadata of the issuer ${this.url} cannot be read.`, { cause });
    });
  }

  async verify(token: string): Promise<Grant | Denied | undefined> {
    const named = issuerNamedBy(token);
    if (named === undefined) return undefined;
    if (URL.parse(named)?.href !== this.#url.href) {
      return this.hooks.verifyToken ? undefined : new Denied("The token has the wrong issuer");
    }
    const claims = await this.#claimsOf(token);
    if (claims instanceof Denied) return claims;
    if (typeof claims.sub !== "string" || !claims.sub) return new Denied("The token has no sub");
    if (claims.cnf) return new Denied("The token is bound to a key, which is not supported");
    const usual = { id: claims.sub, scopes: scopesIn(claims) };
    const mapped = this.hooks.mapClaims
      ? await untilAborted(this.hooks.mapClaims(claims, usual), AbortSignal.timeout(TIMEOUT_MS))
      : usual;
    if (!mapped) return new Denied("The token's user is not allowed on this server");
    // A `sub` is unique only within its issuer, and a server may move to another.
    const prefix = `oauth:${this.#url.href}#`;
    return grantOf(prefix, { ...usual, ...mapped, claims, expiresAt: claims.exp! * 1000 });
  }

  async #claimsOf(token: string): Promise<JWTPayload | Denied> {
    const { issuer, jwks_uri } = await this.metadata();
    const keysUrl = URL.parse(jwks_uri ?? "");
    if (!keysUrl || !isSafe(keysUrl)) throw new Error(`${issuer} names no https jwks_uri.`);
    this.#keys ??= createRemoteJWKSet(keysUrl, { cooldownDuration: COOLDOWN_MS });
    try {
      const { payload } = await jwtVerify(token, this.#keys, {
        issuer,
        audience: this.audiences(),
        algorithms: ALGORITHMS,
        requiredClaims: ["exp"],
        clockTolerance: CLOCK_TOLERANCE_S,
      });
      return payload;
    } catch (error) {
      const denied = denialFor(error);
      if (denied) return denied;
      throw error;
    }
  }

  async #discover(): Promise<oauth.AuthorizationServer> {
    const ask = async (algorithm: "oauth2" | "oidc"): Promise<oauth.AuthorizationServer> => {
      const options = { ...this.requestOptions, algorithm };
      const response = await oauth.discoveryRequest(this.#url, options);
      return await oauth.processDiscoveryResponse(this.#url, response);
    };
    // An issuer may offer either document, and some name their keys in OpenID's alone.
    const plain = await ask("oauth2").catch(() => undefined);
    return plain?.jwks_uri ? plain : await ask("oidc").catch((e) => plain ?? Promise.reject(e));
  }
}

function isSafe({ protocol, hostname }: URL): boolean {
  return protocol === "https:" || isLoopback(hostname);
}

/** The issuer that a JWT claims, unchecked. Nothing if the token is not a JWT. */
function issuerNamedBy(token: string): string | undefined {
  try {
    return String(decodeJwt(token).iss);
  } catch {
    return undefined;
  }
}

/** `scope` is the standard claim. Entra and Okta use `scp`, as text or as an array. */
export function scopesIn({ scope, scp }: Readonly<Record<string, unknown>>): string[] {
  return [scope ?? scp].flat().flatMap((one) => typeof one === "string" ? one.split(" ") : []);
}

/** What is wrong with the token, or nothing if the error is not the token's fault. */
function denialFor(error: unknown): Denied | undefined {
  if (error instanceof errors.JWTExpired) return EXPIRED;
  if (error instanceof errors.JWTClaimValidationFailed) {
    const causes: Record<string, string> = {
      aud: "has the wrong audience",
      iss: "has the wrong issuer",
      nbf: "is not valid yet",
    };
    return new Denied(`The token ${causes[error.claim] ?? `has no valid ${error.claim}`}`);
  }
  const cause = {
    ERR_JOSE_ALG_NOT_ALLOWED: "is signed with an algorithm that is not allowed",
    ERR_JWKS_NO_MATCHING_KEY: "is signed with a key that the issuer does not list",
    ERR_JWKS_MULTIPLE_MATCHING_KEYS: "does not say which key signed it",
    ERR_JWS_SIGNATURE_VERIFICATION_FAILED: "has a wrong signature",
    ERR_JWS_INVALID: "is malformed",
    ERR_JWT_INVALID: "is malformed",
    ERR_JOSE_NOT_SUPPORTED: "uses an extension that is not supported",
  }[String(Object(error).code)];
  return cause ? new Denied(`The token ${cause}`) : undefined;
}
