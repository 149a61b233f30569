import * as oauth from "oauth4webapi";
import { digest } from "../../kit/ids.ts";
import type { Runtime } from "../../kit/runtime.ts";
import { flags } from "../settings/flags.ts";
import type { Shell } from "../shell.ts";
import type { ProtectedResource } from "./protected-resource.ts";

/** Issuers forget clients that registered themselves, so we do not count on one for long. */
const REGISTRATION_MS = 24 * 60 * 60_000;

/**
 * Gets a browser's visitor an access token from the issuer, as an MCP client would. The gate then
 * checks it like any other, so the visitor and the caller get their ids by one rule.
 */
export class CodeFlow {
  constructor(
    private shell: Shell,
    private runtime: Runtime,
    private resource: ProtectedResource,
  ) {}

  /** Where to send the browser, and a secret that it must hold until it comes back. */
  async begin(request: Request, runId: string): Promise<{ url: string; attempt: string }> {
    const server = await this.resource.issuer.metadata();
    const { client, redirectUri, resource } = await this.#parties(server, request);
    const attempt = oauth.generateRandomCodeVerifier();
    const scopes = new Set(await this.#scopesFor(runId));
    if (server.scopes_supported?.includes("openid")) scopes.add("openid");
    const url = new URL(server.authorization_endpoint ?? "");
    const params = {
      response_type: "code",
      client_id: client.client_id,
      redirect_uri: redirectUri,
      resource,
      scope: [...scopes].join(" "),
      state: stateOf(attempt),
      code_challenge: await oauth.calculatePKCECodeChallenge(attempt),
      code_challenge_method: "S256",
    };
    for (const [name, value] of Object.entries(params)) {
      if (value) url.searchParams.set(name, value);
    }
    return { url: url.href, attempt };
  }

  /** The access token, or nothing if the visitor said no or this is not the browser that began. */
  async finish(request: Request, attempt: string): Promise<string | undefined> {
    const [url, state] = [new URL(request.url), stateOf(attempt)];
    const { searchParams: query } = url;
    if (query.get("state") !== state || query.get("error") === "access_denied") return undefined;
    const { issuer } = this.resource;
    const server = await issuer.metadata();
    const { client, redirectUri, resource } = await this.#parties(server, request);
    const response = await oauth.authorizationCodeGrantRequest(
      server,
      client,
      this.#authentication(server),
      oauth.validateAuthResponse(server, client, url, state),
      redirectUri,
      attempt,
      { ...issuer.requestOptions, additionalParameters: { resource } },
    );
    return (await oauth.processAuthorizationCodeResponse(server, client, response)).access_token;
  }

  /** To answer, the visitor must be allowed the feature that asks. */
  async #scopesFor(runId: string): Promise<readonly string[]> {
    if (this.shell.hooks.mapClaims) return this.resource.scopes;
    const run = await this.runtime.runs.get(runId);
    const access = run && this.runtime.registry.lookUp(run.kind, run.name)?.access;
    return access && access !== "open" ? access : [];
  }

  async #parties(
    server: oauth.AuthorizationServer,
    request: Request,
  ): Promise<{ client: oauth.Client; redirectUri: string; resource: string }> {
    const base = this.resource.baseUrl(request);
    const redirectUri = `${base}/sign-in/callback`;
    const id = this.shell.config.get(flags.oauthClientId) ??
      await this.#register(server, redirectUri);
    return { client: { client_id: id }, redirectUri, resource: `${base}/mcp` };
  }

  #authentication(server: oauth.AuthorizationServer): oauth.ClientAuth {
    const secret = this.shell.config.get(flags.oauthClientSecret);
    if (!secret) return oauth.None();
    const takesBasic = server.token_endpoint_auth_methods_supported?.includes(
      "client_secret_basic",
    );
    return takesBasic === false ? oauth.ClientSecretPost(secret) : oauth.ClientSecretBasic(secret);
  }

  /** The id of a public client that all instances share. */
  #register(server: oauth.AuthorizationServer, redirectUri: string): Promise<string> {
    const key = `auth/client/${digest(`${server.issuer} ${redirectUri}`)}`;
    return this.runtime.store.transact(async (tx) => {
      const known = await tx.get<string>(key);
      if (known) return known;
      if (!server.registration_endpoint) {
        throw new Error(`Register ${redirectUri} with the issuer, and set --oauth-client-id.`);
      }
      const response = await oauth.dynamicClientRegistrationRequest(server, {
        client_name: this.runtime.server.title ?? this.runtime.server.name,
        redirect_uris: [redirectUri],
        token_endpoint_auth_method: "none",
      }, this.resource.issuer.requestOptions);
      const { client_id } = await oauth.processDynamicClientRegistrationResponse(response);
      tx.set(key, client_id, Date.now() + REGISTRATION_MS);
      return client_id;
    });
  }
}

/** Ties the issuer's reply to the browser that holds `attempt`. */
function stateOf(attempt: string): string {
  return digest(`state ${attempt}`);
}
