import assert from "node:assert/strict";
import { join } from "node:path";
import { connect } from "../../src/kit/testing.ts";
import { fetchWebsiteInfo } from "../../src/mcp/tools/fetch-website-info.ts";
import { browserTest } from "../support/browser.ts";
import { startPreview } from "../support/preview.ts";
import { ROOT, startHttp } from "../support/process.ts";
import { startWebsite } from "./website.ts";

const check = (mcp, url) => mcp.call("fetch-website-info", { url });

Deno.test("fetch-website-info gives the status, the redirects and chosen headers", async () => {
  await using site = startWebsite();
  await using mcp = await connect([{ ...fetchWebsiteInfo, allowHosts: [site.url] }]);
  const { timeMs, ...info } = (await check(mcp, `${site.url}/old`)).structuredContent;
  assert.ok(Number.isInteger(timeMs));
  assert.deepEqual(info, {
    url: `${site.url}/docs/start`,
    status: 200,
    statusText: "OK",
    redirects: [{ url: `${site.url}/old`, status: 301 }, { url: `${site.url}/docs`, status: 302 }],
    headers: {
      "cache-control": "public, max-age=600",
      "content-length": "5",
      "content-type": "text/html; charset=utf-8",
      etag: '"visit-1"',
      server: "deno",
    },
  });
  assert.equal((await check(mcp, `${site.url}/gone`)).structuredContent.status, 404);
  assert.match((await check(mcp, `${site.url}/loop`)).text, /redirects more than 10 times/);
  assert.match((await check(mcp, "not an address")).text, /url/);
  await site.close();
  assert.match((await check(mcp, site.url)).text, /^Could not reach 127\.0\.0\.1:\d+: .*refused/i);
});

Deno.test("fetch-website-info does not reach this machine", async () => {
  await using site = startWebsite();
  await using mcp = await connect([fetchWebsiteInfo]);
  assert.match((await check(mcp, site.url)).text, /not a public address/);
});

browserTest("the page shows a real result, and its button gets a new one", async (browser) => {
  await using site = startWebsite();
  const main = join(ROOT, "test/mcp/website-server.ts");
  const env = { SITE: site.url, MCP_HTTP_BEARER_TOKEN: "a-made-up-token-for-this-test-only" };
  await using server = await startHttp({ main, env });
  await using preview = await startPreview(server.url);
  const page = await browser.newPage();
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));
  const app = page.frameLocator("iframe");
  async function call(url) {
    await page.getByLabel("Arguments").fill(JSON.stringify({ url }));
    await page.getByRole("button", { name: "Call" }).click();
  }

  await page.goto(preview.url);
  await page.locator("[role=alert]:not(:empty)").waitFor();
  await page.getByLabel("Token").fill(env.MCP_HTTP_BEARER_TOKEN);
  await page.getByLabel("Token").blur();
  await page.getByRole("option", { name: "fetch-website-info" }).waitFor({ state: "attached" });
  await call(`${site.url}/old`);
  await app.getByText('"visit-1"').waitFor();
  assert.equal(await app.locator("#status").textContent(), "200 OK");
  assert.deepEqual(await app.locator("#redirects dt").allTextContents(), ["301", "302", "200"]);

  const release = site.hold();
  await app.getByRole("button", { name: "Check again" }).click();
  await app.getByText("Checking…").waitFor();
  assert.ok(await app.getByRole("button").isDisabled());
  release();
  await app.getByText('"visit-2"').waitFor();

  const background = () => app.locator("main").evaluate((el) => getComputedStyle(el).background);
  const light = await background();
  await page.getByLabel("Theme").selectOption("dark");
  await app.locator("html[data-theme=dark]").waitFor();
  assert.notEqual(await background(), light);

  const markup = "<b>bold</b> & <img src=x>";
  await call(`${site.url}/gone?server=${encodeURIComponent(markup)}`);
  await app.getByText(markup, { exact: true }).waitFor();
  assert.equal(await app.locator("b, img").count(), 0);

  await call(`${site.url}/loop`);
  await app.getByRole("alert").getByText("redirects more than 10 times").waitFor();
  assert.ok(await app.getByRole("button").isEnabled());
  assert.deepEqual(errors, []);
});
