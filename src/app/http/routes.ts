import { type Context, Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { secureHeaders } from "hono/secure-headers";
import { join } from "node:path";
import type { Caller } from "../../kit/features/access.ts";
import { logFailure } from "../../kit/log.ts";
import { space } from "../../kit/store/space.ts";
import { localCaller } from "../auth/local-caller.ts";
import { SignIn } from "../auth/sign-in.ts";
import { questionPages } from "../pages/question-pages.ts";
import type { Shell } from "../shell.ts";
import { guard, type Handler } from "./guard.ts";
import { refusal } from "./refusal.ts";
import { llmsText, openApiText } from "./self-description.ts";

const HEALTH_MS = 2000;
const anonymous: Caller = { id: "anonymous", scopes: [], claims: {} };

/** Every route but `/mcp`. */
export async function routes(shell: Shell): Promise<Handler> {
  const [runtime, gate] = [await shell.open(), await shell.gate()];
  const identify = async (c: Context): Promise<Caller | Response> =>
    await gate.identify(c.req.raw, c.env);
  const app = baseApp(shell);

  app.get("/health", async (c) => {
    const timeout = AbortSignal.timeout(HEALTH_MS);
    const isWell = !runtime.stopping.aborted && await new Promise((resolve) => {
      timeout.onabort = () => resolve(false);
      runtime.store.get("format").then(
        (format) => resolve(format !== undefined),
        () => resolve(false),
      );
    });
    return isWell ? c.json({ status: "ok" }) : c.json({ status: "unavailable" }, 503);
  });

  const describe =
    (type: string, text: typeof llmsText) => async (c: Context): Promise<Response> => {
      const isAnonymous = gate.hasAuthentication && !c.req.header("authorization");
      const caller = isAnonymous ? anonymous : await identify(c);
      if (caller instanceof Response) return caller;
      const body = text({
        server: runtime.server,
        // Even an open feature is only for callers that the server admits.
        view: isAnonymous ? undefined : runtime.registry.view(caller),
        baseUrl: shell.links.baseUrl ?? "",
        needsToken: gate.hasAuthentication,
      });
      return c.body(body, 200, { "content-type": `${type}; charset=utf-8` });
    };
  app.on("GET", ["/llms.txt", "/.well-known/llms.txt"], describe("text/plain", llmsText));
  app.get("/.well-known/openapi.yaml", describe("application/yaml", openApiText));

  const { oauth } = gate;
  if (oauth) {
    const path = "/.well-known/oauth-protected-resource";
    app.on("GET", [path, `${path}/mcp`], async (c) => c.json(await oauth.metadata(c.req.raw)));
  }
  const flow = oauth && new (await import("../auth/code-flow.ts")).CodeFlow(shell, runtime, oauth);
  const signIn = new SignIn(shell, runtime, gate, flow);
  app.route("/sign-in", signIn.routes);
  app.route("/q", questionPages(runtime, signIn.identify));
  shell.hooks.routes?.(app, {
    store: space(runtime.store, "data/shared/"),
    changed: (uri) => runtime.subscriptions.changed(uri),
    identify,
  });
  return app.fetch;
}

/** The question pages alone, for the local user of a server that has no port of its own. */
export async function loopbackPages(shell: Shell): Promise<Handler> {
  const pages = questionPages(await shell.open(), (c) => Promise.resolve(localCaller(c.req.raw)));
  const app = baseApp(shell).route("/q", pages);
  return guard({ hosts: [], origins: [], loopback: true, headers: [] }, app.fetch, app.fetch);
}

function baseApp({ config, log }: Shell): Hono {
  const app = new Hono();
  app.use(secureHeaders({
    // With `no-referrer`, browsers hide the origin of our own forms, too.
    referrerPolicy: "same-origin",
    xFrameOptions: "DENY",
    strictTransportSecurity: "max-age=15552000",
  }));
  app.use(async (c, next) => {
    await next();
    if (!c.res.headers.has("cache-control")) c.header("cache-control", "no-store");
  });
  app.notFound(async (c) => {
    const page = Deno.readTextFile(join(config.root, "static", "404.html"));
    return c.html(await page.catch(() => "Not found. The MCP endpoint is /mcp."), 404);
  });
  app.onError((error) => {
    if (error instanceof HTTPException) return error.getResponse();
    return refusal(500, `See ${logFailure(log, "A request failed", error)} in the log.`);
  });
  return app;
}
