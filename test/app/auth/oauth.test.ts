import * as v2 from "@modelcontextprotocol/client";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as HttpV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import assert from "node:assert/strict";
import { browserTest } from "../../support/browser.ts";
import { ERAS } from "../../support/clients.ts";
import { startGuarded } from "./guarded.ts";
import { startProvider } from "./provider.ts";
import { userAgent } from "./user-agent.ts";

const info = { name: "test", version: "0" };

/** The SDK's client, for a user who agrees to whatever the issuer asks. */
async function signedInClient(era, { url, base }, login) {
  // Nothing is sent here: the user agent stops short of it, as a host's own listener would.
  const redirectUrl = `${base}/host-callback`;
  const saved = {};
  const authProvider = {
    redirectUrl,
    clientMetadata: {
      redirect_uris: [redirectUrl],
      token_endpoint_auth_method: "none",
      grant_types: ["authorization_code"],
    },
    clientInformation: () => saved.client,
    saveClientInformation: (client) => saved.client = client,
    tokens: () => saved.tokens,
    saveTokens: (tokens) => saved.tokens = tokens,
    codeVerifier: () => saved.verifier,
    saveCodeVerifier: (verifier) => saved.verifier = verifier,
    discoveryState: () => saved.discovery,
    saveDiscoveryState: (state) => saved.discovery = state,
    redirectToAuthorization: (url) => saved.url = url,
  };
  const isOld = era === "2025";
  let client, transport;
  const connect = () => {
    client = isOld
      ? new ClientV1(info)
      : new v2.Client(info, { versionNegotiation: { mode: { pin: "2026-07-28" } } });
    transport = new (isOld ? HttpV1 : v2.StreamableHTTPClientTransport)(new URL(url), {
      authProvider,
    });
    return client.connect(transport);
  };
  /** Expects `attempt` to be sent to the issuer, goes there, and gives the scopes asked for. */
  const authorize = async (attempt) => {
    await assert.rejects(attempt, /Unauthorized/i);
    const { url, text } = await userAgent(login).visit(saved.url, { stopAt: redirectUrl });
    assert.ok(url.searchParams.has("code"), text ?? url.href);
    await transport.finishAuth(isOld ? url.searchParams.get("code") : url.searchParams);
    return saved.url.searchParams.get("scope").split(" ").sort();
  };
  const scopes = await authorize(connect());
  await connect();
  return {
    client,
    scopes,
    authorize,
    call: async (name) => (await client.callTool({ name })).content[0].text,
    [Symbol.asyncDispose]: () => client.close(),
  };
}

const startWith = ({ url }) =>
  startGuarded({ args: ["--oauth-issuer", url, "--oauth-scopes", "notes"] });

Deno.test("against oidc-provider", async (t) => {
  await using provider = await startProvider();
  await using server = await startWith(provider);

  for (const era of ERAS) {
    await t.step(`a ${era} client signs in, calls a scoped tool, and steps up`, async () => {
      await using mcp = await signedInClient(era, server, "ada");
      const names = async () => (await mcp.client.listTools()).tools.map(({ name }) => name);
      const { id } = JSON.parse(await mcp.call("whoami"));
      assert.deepEqual([id, mcp.scopes], [`oauth:${provider.url}/#ada`, ["notes"]]);
      assert.equal(await mcp.call("classified"), "the plans");
      assert.ok(!(await names()).includes("classified-admin"));

      assert.deepEqual(await mcp.authorize(mcp.call("classified-admin")), ["admin", "notes"]);
      assert.equal(await mcp.call("classified-admin"), "the admin's plans");
      assert.equal(await mcp.call("classified"), "the plans");
      assert.ok((await names()).includes("classified-admin"));
    });
  }

  await using mcp = await signedInClient("2026", server, "ada");
  const link = new URL((await mcp.call("classified-ask")).match(/http\S+/)[0]);
  const signIn = new URL(`/sign-in/issuer?question=${link.pathname.slice(3)}`, link);

  await t.step("a question is shown to its caller alone, who signs in at the issuer", async () => {
    const [ada, eve] = [await userAgent("ada").visit(signIn), await userAgent("eve").visit(signIn)];
    assert.deepEqual(
      [ada.status, ada.text.includes("Shred the plans?")],
      [200, true],
      server.stderr,
    );
    assert.deepEqual([eve.status, eve.text.includes("Shred the plans?")], [404, false]);
  });

  await t.step("the issuer's reply is of no use in another browser", async () => {
    const stopAt = `${link.origin}/sign-in/callback`;
    const [ada, eve] = [userAgent("ada"), userAgent("eve")];
    const { url } = await ada.visit(signIn, { stopAt });
    assert.equal((await eve.visit(url)).status, 404);
    await eve.visit(signIn, { stopAt });
    assert.equal((await eve.visit(url)).status, 401);
    assert.equal((await ada.visit(url)).status, 200);
  });

  await t.step("the pages can use a client that was registered in advance", async () => {
    const stopAt = "https://mcp.test/sign-in/callback";
    const response = await fetch(`${provider.url}/reg`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ redirect_uris: [stopAt] }),
    });
    const { client_id, client_secret } = await response.json();
    await using proxied = await startGuarded({
      dir: server.dir,
      env: {
        MCP_OAUTH_ISSUER: provider.url,
        MCP_OAUTH_CLIENT_ID: client_id,
        MCP_OAUTH_CLIENT_SECRET: client_secret,
        MCP_PUBLIC_BASE_URL: "https://mcp.test",
      },
    });
    // The test plays the proxy, and takes what is meant for the public address to the server.
    const through = ({ pathname, search }) => proxied.base + pathname + search;
    const ada = userAgent("ada");
    const { url } = await ada.visit(through(signIn), { stopAt });
    assert.match((await ada.visit(through(url))).text, /Shred the plans/);
    assert.ok(ada.cookies.has("__Host-mcp-visit"));
  });
});

browserTest("in a browser, the caller signs in at the issuer and answers", async (browser) => {
  await using provider = await startProvider();
  await using server = await startWith(provider);
  await using mcp = await signedInClient("2025", server, "ada");
  const page = await browser.newPage();
  await page.goto((await mcp.call("classified-ask")).match(/http\S+/)[0]);
  await page.getByRole("link", { name: "Sign in with your account" }).click();
  await page.locator("[name=login]").fill("ada");
  await page.getByRole("button", { name: "Continue" }).click();
  await page.getByRole("button", { name: "Yes" }).click();
  await page.getByText("Thank you").waitFor();
  assert.equal(await mcp.call("classified-ask"), "shredded");
});
