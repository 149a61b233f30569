import assert from "node:assert/strict";
import { browserTest } from "../../support/browser.ts";
import { bearer, openData, startGuarded } from "./guarded.ts";
import { userAgent } from "./user-agent.ts";

const notes = { scopes: ["notes"] };

Deno.test("signing in to a question page by token", async (t) => {
  await using data = await openData();
  const { dir, tokens } = data;
  const [ada, eve] = [await tokens.add("ada", notes), await tokens.add("eve", notes)];
  await using server = await startGuarded({ dir });
  const link = await server.linkFor(ada);
  const form = (fields, headers) => ({
    method: "POST",
    body: new URLSearchParams(fields),
    headers,
  });
  const signIn = (browser, token, { question = link.split("/").at(-1), headers } = {}) =>
    browser.visit(new URL("/sign-in/token", link), form({ question, token }, headers));
  const seen = ({ status, text }) => [status, text.includes("Shred the plans?")];
  const browser = userAgent();

  await t.step("the link alone shows nothing", async () => {
    assert.deepEqual(seen(await browser.visit(link)), [401, false]);
    assert.deepEqual(seen(await browser.visit(link, { headers: bearer(ada) })), [200, true]);
  });

  await t.step(
    "a wrong token, or another's, neither shows the question nor answers it",
    async () => {
      const { text } = await browser.visit(link, { headers: bearer(ada) });
      const yes = form({
        question: text.match(/name="question" value="(.*?)"/)[1],
        action: "accept",
      });
      const wrong = await signIn(browser, "<b>wrong</b>");
      assert.deepEqual([wrong.status, browser.cookies.size], [401, 0]);
      assert.match(wrong.text, /The token is not known/);
      assert.equal((await browser.visit(link, yes)).status, 401);
      assert.deepEqual(seen(await signIn(browser, eve)), [404, false]);
      assert.equal((await browser.visit(link, yes)).status, 404);
      assert.equal(await server.linkFor(ada), link);
    },
  );

  await t.step("another site cannot sign a visitor in, or choose where they go next", async () => {
    const headers = { origin: "http://localhost:1" };
    assert.equal((await signIn(userAgent(), ada, { headers })).status, 403);
    const { status, url } = await signIn(userAgent(), ada, { question: "../health" });
    assert.deepEqual([status, url.pathname], [404, "/sign-in/token"]);
  });

  await t.step(
    "the caller's token gives a cookie that opens the page and nothing else",
    async () => {
      assert.deepEqual(seen(await signIn(browser, ` ${ada}\n`)), [200, true]);
      const visit = browser.cookies.get("mcp-visit");
      const headers = { cookie: `mcp-visit=${visit}` };
      assert.equal((await server.call(undefined, "whoami", { headers })).status, 401);
      assert.equal((await server.call(visit)).status, 401);
      assert.doesNotMatch((await browser.visit(new URL("/llms.txt", link))).text, /whoami/);
    },
  );

  await t.step("the cookie ends with the token", async () => {
    await tokens.rotate("ada", {});
    assert.deepEqual(seen(await browser.visit(link)), [401, false]);
  });
});

browserTest("in a browser, the caller signs in by token and answers", async (browser) => {
  await using server = await startGuarded({ hooks: "vendor" });
  const page = await browser.newPage();
  await page.goto(await server.linkFor("key-ada"));
  await page.getByLabel("Token").fill("key-ada");
  await page.getByRole("button", { name: "Sign in" }).click();
  await page.getByRole("button", { name: "Yes" }).click();
  await page.getByText("Thank you").waitFor();
  assert.equal(await page.evaluate("document.cookie"), "");
  assert.equal((await server.call("key-ada", "classified-ask")).text, "shredded");
});
