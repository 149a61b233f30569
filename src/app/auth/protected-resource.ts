import { type Caller, isScope } from "../../kit/features/access.ts";
import type { Runtime } from "../../kit/runtime.ts";
import { flags } from "../settings/flags.ts";
import type { Shell } from "../shell.ts";
import { Issuer, scopesIn } from "./issuer.ts";

/** This server as OAuth sees it: its name, the scopes to ask for, and where to get a token. */
export class ProtectedResource {
  readonly issuer: Issuer;

  constructor(private shell: Shell, private runtime: Runtime, issuerUrl: string) {
    const given = shell.config.get(flags.oauthAudience);
    const audiences = (): string[] =>
      given.length > 0 ? given : this.#baseUrls.map((base) => `${base}/mcp`);
    this.issuer = new Issuer(issuerUrl, audiences, shell.hooks);
  }

  /** Our address, as the sender of `request` knows it. It never comes from a header alone. */
  baseUrl(request: Request): string {
    const { origin } = new URL(request.url);
    return this.#baseUrls.find((base) => base === origin) ?? this.#baseUrls[0];
  }

  /** The scopes that a client should ask for when it first signs in. */
  get scopes(): string[] {
    const given = this.shell.config.get(flags.oauthScopes).flatMap((text) => text.split(/ +/));
    // Scopes that a hook makes up mean nothing to the issuer, which may refuse them.
    if (given.length > 0 || this.shell.hooks.mapClaims) return given;
    const named = this.runtime.registry.features.flatMap(({ access }) =>
      access === "open" ? [] : access
    );
    return [...new Set(named)].filter((scope) => scope !== "*").sort();
  }

  /** What to ask for to step up. 2025 clients ask for just this, and would lose what is left out. */
  stepUp({ claims }: Caller, needed: readonly string[]): string[] {
    return [...new Set([...needed, ...scopesIn(claims).filter(isScope)])];
  }

  metadataUrl(request: Request): string {
    return `${this.baseUrl(request)}/.well-known/oauth-protected-resource/mcp`;
  }

  /** The document of RFC 9728. */
  async metadata(request: Request): Promise<object> {
    // Clients compare issuers letter by letter, so its own spelling is better than the setting's.
    const issuer = await this.issuer.metadata().then(({ issuer }) => issuer, () => this.issuer.url);
    const { scopes, runtime: { server } } = this;
    return {
      resource: `${this.baseUrl(request)}/mcp`,
      resource_name: server.title ?? server.name,
      authorization_servers: [issuer],
      scopes_supported: scopes.length > 0 ? scopes : undefined,
      bearer_methods_supported: ["header"],
    };
  }

  /** A server on `localhost` is reached by its number as often as by its name. */
  get #baseUrls(): string[] {
    const base = this.shell.links.baseUrl ?? "";
    return [base, base.replace("//localhost:", "//127.0.0.1:")];
  }
}
