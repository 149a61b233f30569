import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { getCookie, setCookie } from "hono/cookie";
import { csrf } from "hono/csrf";
import { html } from "hono/html";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { Caller } from "../../kit/features/access.ts";
import { digest, randomId } from "../../kit/ids.ts";
import { logFailure } from "../../kit/log.ts";
import { isRunId } from "../../kit/runs/run.ts";
import type { Runtime } from "../../kit/runtime.ts";
import { page } from "../pages/page.ts";
import type { IdentifyVisitor } from "../pages/question-pages.ts";
import type { Shell } from "../shell.ts";
import type { CodeFlow } from "./code-flow.ts";
import type { Gate } from "./gate.ts";
import { Denied, type Grant } from "./grant.ts";

const VISIT_MS = 15 * 60_000;
const VISIT_COOKIE = "mcp-visit";
const ATTEMPT_COOKIE = "mcp-sign-in";

/**
 * Has the visitor of a question page prove who they are, by a token or through the issuer. The
 * cookie that they get is a random reference, which only `identify` reads.
 */
export class SignIn {
  /** To be served at `/sign-in`, beside `/q`. Links are relative, for a proxy that adds a path. */
  readonly routes: Hono = new Hono();

  constructor(
    private shell: Shell,
    private runtime: Runtime,
    private gate: Gate,
    private flow?: CodeFlow,
  ) {
    this.routes.use(csrf(), bodyLimit({ maxSize: 64 * 1024 }));
    this.routes.post("/token", async (c) => {
      const posted = new URLSearchParams(await c.req.text());
      const token = posted.get("token")?.trim().replace(/^Bearer +/i, "") ?? "";
      return await this.#admit(c, posted.get("question") ?? "", token);
    });
    if (!flow) return;
    this.routes.get("/issuer", (c) => {
      const id = c.req.query("question") ?? "";
      return this.#withIssuer(c, id, async () => {
        const { url, attempt } = await flow.begin(c.req.raw, id);
        this.#setCookie(c, ATTEMPT_COOKIE, `${attempt}~${id}`, VISIT_MS);
        return c.redirect(url);
      });
    });
    this.routes.get("/callback", (c) => {
      const [attempt, id = ""] = this.#cookie(c, ATTEMPT_COOKIE).split("~");
      this.#setCookie(c, ATTEMPT_COOKIE, "", 0);
      return this.#withIssuer(c, id, async () => {
        const token = await flow.finish(c.req.raw, attempt);
        if (token) return await this.#admit(c, id, token);
        return await this.#ask(c, id, 401, "The sign-in was not completed.");
      });
    });
  }

  identify: IdentifyVisitor = async (c) => {
    const { gate, runtime } = this;
    if (!gate.hasAuthentication || c.req.header("authorization")) {
      return await gate.identify(c.req.raw, c.env);
    }
    const id = c.req.param("id") ?? "";
    const visitor = await this.#visitor(c);
    if (!visitor) return await this.#ask(c, id, 401);
    const refused = gate.charge(visitor, 1);
    if (refused || await runtime.runs.owned(visitor, id)) return refused ?? visitor;
    return await this.#ask(c, id, 404, "This question has expired, or was put to someone else.");
  };

  async #visitor(c: Context): Promise<Caller | undefined> {
    const visit = await this.runtime.store.get<Grant>(keyOf(this.#cookie(c, VISIT_COOKIE)));
    const grant = visit?.hash ? await this.gate.tokens.check(visit.hash) : visit;
    return grant instanceof Denied ? undefined : grant?.caller;
  }

  async #admit(c: Context, id: string, token: string): Promise<Response> {
    if (!isRunId(id)) return await this.#lost(c);
    const grant = await this.gate.signIn(`Bearer ${token}`, c.req.raw, c.env);
    if (grant instanceof Response) {
      c.header("retry-after", grant.headers.get("retry-after") ?? undefined);
      // The gate's refusals all have a body, whose first sentence is the cause.
      const [cause] = String((await grant.json()).error.message).split(/(?<=\.) /);
      return await this.#ask(c, id, grant.status as ContentfulStatusCode, cause);
    }
    const { caller, hash, expiresAt } = grant;
    const [visit, until] = [randomId(), Math.min(expiresAt, Date.now() + VISIT_MS)];
    await this.runtime.store.set(keyOf(visit), { caller, hash, expiresAt }, Math.floor(until));
    this.#setCookie(c, VISIT_COOKIE, visit, VISIT_MS);
    return c.redirect(`../q/${id}`, 303);
  }

  async #withIssuer(c: Context, id: string, act: () => Promise<Response>): Promise<Response> {
    // Without a link, nobody can make us call the issuer.
    if (!await this.runtime.runs.get(id)) return await this.#lost(c);
    try {
      return await act();
    } catch (error) {
      const reference = logFailure(this.runtime.log, "A sign-in at the issuer failed", error);
      return await this.#ask(c, id, 502, `That did not work. The log says why under ${reference}.`);
    }
  }

  #ask(c: Context, id: string, status: ContentfulStatusCode, problem?: string): Promise<Response> {
    if (status === 401) c.header("www-authenticate", "Bearer");
    const issuerLink = `../sign-in/issuer?question=${encodeURIComponent(id)}`;
    const body = html`
      ${problem && html`<p role="alert">${problem}</p>`}
      <p>Only the person who made the call may answer it.</p>
      ${this.flow && html`<p><a href="${issuerLink}">Sign in with your account</a>, or:</p>`}
      <form method="post" action="../sign-in/token">
        <div class="field">
          <label for="token">Token</label>
          <small id="hint">The one that your MCP client uses for this server</small>
          <input id="token" name="token" type="password" aria-describedby="hint" required>
        </div>
        <input type="hidden" name="question" value="${id}">
        <button class="main">Sign in</button>
      </form>
    `;
    return page(c, { from: this.#from, title: "Sign in to answer", status }, body);
  }

  #lost(c: Context): Promise<Response> {
    const head = { from: this.#from, title: "No such question", status: 404 } as const;
    return page(c, head, html`<p>Open the link from your conversation again.</p>`);
  }

  get #from(): string {
    return this.runtime.server.title ?? this.runtime.server.name;
  }

  /** With `__Host-`, a cookie needs TLS, and a neighbouring subdomain cannot plant one. */
  get #prefix(): "host" | undefined {
    return this.shell.links.baseUrl?.startsWith("https:") ? "host" : undefined;
  }

  #cookie(c: Context, name: string): string {
    return getCookie(c, name, this.#prefix) ?? "";
  }

  #setCookie(c: Context, name: string, value: string, lifeMs: number): void {
    // Lax, because the visitor arrives from another site: their chat, or the issuer.
    const options = { httpOnly: true, sameSite: "Lax", maxAge: lifeMs / 1000 } as const;
    setCookie(c, name, value, { ...options, prefix: this.#prefix });
  }
}

function keyOf(visit: string): string {
  return `auth/visit/${digest(visit)}`;
}
