import assert from "node:assert/strict";
import { browserTest } from "../../support/browser.ts";
import { BINDINGS, openBinding } from "../../support/clients.ts";
import { startHttp, tempDir } from "../../support/process.ts";
import { until } from "../../support/wait.ts";
import { post2026, replyOf } from "../../support/wire.ts";

const DONE = { name: "Ada", before: 1, acted: 1 };
const linkIn = ({ text }) => text.match(/http:\S+/)[0];

async function answerIn(browser, link) {
  const page = await browser.newPage();
  await page.goto(link);
  const question = await page.getByRole("heading").textContent();
  if (question === "Your name?") await page.getByLabel("Name").fill("Ada");
  await page.getByRole("button", { name: /^(Send|Yes)$/ }).click();
  await page.getByText("Thank you").waitFor();
  await page.close();
  return question;
}

browserTest(
  "a two-question tool works without elicitation, across a restart",
  async (browser, t) => {
    for (const binding of BINDINGS) {
      await t.step(`${binding.era} over ${binding.transport}`, async () => {
        using dir = tempDir();
        {
          await using mcp = await openBinding({ ...binding, dir: dir.path });
          await mcp.client.listTools(); // From here on, the client checks results against `output`.
          const link = linkIn(await mcp.call("two-questions"));
          assert.equal(linkIn(await mcp.call("two-questions")), link);
          assert.equal(await answerIn(browser, link), "Your name?");
          await mcp.server?.stop("SIGKILL");
        }
        await using mcp = await openBinding({ ...binding, dir: dir.path });
        assert.equal(
          await answerIn(browser, linkIn(await mcp.call("two-questions"))),
          "Greet Ada?",
        );
        assert.deepEqual((await mcp.call("two-questions")).structuredContent, DONE);
        assert.match((await mcp.call("two-questions")).text, /Your name\?/);
      });
    }
  },
);

for (const binding of BINDINGS) {
  Deno.test(`${binding.era} over ${binding.transport}: the host's dialogs go on after a restart`, async () => {
    using dir = tempDir();
    const asked = [];
    const open = (second) =>
      openBinding({
        ...binding,
        dir: dir.path,
        capabilities: { elicitation: {} },
        handlers: {
          "elicitation/create": ({ message }) =>
            asked.push(message) === 1 ? { action: "accept", content: { name: "Ada" } } : second,
        },
      });
    {
      await using mcp = await open(new Promise(() => {}));
      mcp.call("two-questions").catch(() => {});
      await until(() => asked.length === 2);
      await mcp.server?.stop("SIGKILL");
    }
    await using mcp = await open({ action: "accept", content: { confirm: true } });
    assert.deepEqual((await mcp.call("two-questions")).structuredContent, DONE);
    assert.deepEqual(asked, ["Your name?", "Greet Ada?", "Greet Ada?"]);
  });
}

browserTest(
  "a visit is answered in the browser alone, and a 2025 host hears that it is over",
  async (browser) => {
    for (const era of ["2025", "2026"]) {
      let visiting, request;
      const visit = async ({ url }) => {
        const page = await browser.newPage();
        await page.goto(url);
        await page.getByLabel("key").fill("s3cret");
        await page.getByRole("button", { name: "Send" }).click();
      };
      await using mcp = await openBinding({
        era,
        transport: "http",
        capabilities: { elicitation: { url: {} } },
        handlers: {
          "elicitation/create": (
            params,
          ) => (visiting = visit(request = params), { action: "accept" }),
        },
      });
      assert.equal((await mcp.call("visit")).text, "s3cret");
      await visiting;
      const notices = mcp.notices.filter(({ method }) =>
        method === "notifications/elicitation/complete"
      );
      assert.deepEqual(
        notices.map(({ params }) => params.elicitationId),
        era === "2025" ? [request.elicitationId] : [],
      );
    }
  },
);

Deno.test("a silent host gets the link at the deadline, and its late answer still counts", async () => {
  const late = Promise.withResolvers();
  await using mcp = await openBinding({
    era: "2025",
    transport: "stdio",
    args: ["--max-call-ms", "700"],
    capabilities: { elicitation: {} },
    handlers: { "elicitation/create": () => late.promise },
  });
  const link = linkIn(await mcp.call("confirm"));
  late.resolve({ action: "accept", content: { confirm: true } });
  await until(async () => (await (await fetch(link)).text()).includes("All answered"));
  assert.equal((await mcp.call("confirm")).text, "acted 1");
});

Deno.test("a host whose dialog fails gets the link at once", async () => {
  const handlers = { "elicitation/create": () => Promise.reject(new Error("no window")) };
  await using mcp = await openBinding({
    era: "2025",
    transport: "stdio",
    capabilities: { elicitation: {} },
    handlers,
  });
  assert.match(linkIn(await mcp.call("confirm")), /\/q\//);
});

Deno.test("the page", async (t) => {
  await using server = await startHttp();
  const call = async (name, args) =>
    (await replyOf(post2026(server.url, "tools/call", { name, arguments: args }))).result
      .content[0];
  const open = async (name, args) => {
    const link = linkIn(await call(name, args)).replace("localhost", "127.0.0.1");
    const html = await (await fetch(link)).text();
    const question = html.match(/name="question" value="(.+?)"/)[1];
    const submit = (fields, origin = server.base) =>
      fetch(link, {
        method: "POST",
        headers: origin ? { origin } : {},
        body: new URLSearchParams({ question, ...fields }),
      });
    return { html, submit };
  };

  await t.step("shows the question as text, and takes no post from another site", async () => {
    const what = "<script>alert(1)</script>";
    const { html, submit } = await open("confirm", { what });
    assert.ok(html.includes("&lt;script&gt;") && !html.includes("<script"));
    for (const origin of ["https://evil.example", "http://127.0.0.1:1", "null", null]) {
      assert.equal((await submit({ action: "accept" }, origin)).status, 403);
    }
    assert.match((await call("confirm", { what })).text, /Not done yet/);
    assert.equal((await submit({ action: "decline" })).status, 200);
    assert.equal((await submit({ action: "accept" })).status, 409);
    assert.equal((await call("confirm", { what })).text, "no");
  });

  await t.step("shows what is wrong with an answer, and keeps the question open", async () => {
    const { submit } = await open("two-questions");
    assert.match(
      await (await submit({ action: "accept", "field-0": "A" })).text(),
      /role="alert">.*name/is,
    );
    assert.match((await call("two-questions")).text, /Your name\?/);
  });
});
