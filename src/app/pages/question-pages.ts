import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { csrf } from "hono/csrf";
import { html } from "hono/html";
import type { Caller } from "../../kit/features/access.ts";
import { isObject, type JsonObject } from "../../kit/json.ts";
import { isForUser, type Question } from "../../kit/runs/question.ts";
import { type Run, unanswered } from "../../kit/runs/run.ts";
import type { Runtime } from "../../kit/runtime.ts";
import { formFields, readForm } from "./form.ts";
import { type Html, page } from "./page.ts";

/** Finds out who is looking at a page, or gives the response that asks them to sign in. */
export type IdentifyVisitor = (c: Context) => Promise<Caller | Response>;

/** The pages on which a user answers what their host cannot ask. Looking changes nothing. */
export function questionPages(runtime: Runtime, identify: IdentifyVisitor): Hono {
  const app = new Hono();
  const from = runtime.server.title ?? runtime.server.name;
  const say = (c: Context, title: string, text: string, status?: 404 | 409): Promise<Response> =>
    page(c, { from, title, status }, html`<p>${text}</p>`);
  const show = (
    c: Context,
    run: Run,
    question: Question,
    body = form(question),
  ): Promise<Response> =>
    page(c, { from: `${from}: ${run.name}`, title: String(question.params.message) }, body);

  app.use(csrf(), bodyLimit({ maxSize: runtime.limits.maxMessageBytes }));
  app.on(["GET", "POST"], "/:id", async (c) => {
    const visitor = await identify(c);
    if (visitor instanceof Response) return visitor;
    const run = await runtime.runs.owned(visitor, c.req.param("id"));
    if (!run) return say(c, "No such question", "It has expired, or was put to someone else.", 404);
    const open = unanswered(run).filter(isForUser);
    if (c.req.method !== "POST") {
      return open[0]
        ? show(c, run, open[0])
        : say(c, "All answered", "You can go back to your conversation.");
    }

    if (!c.req.header("content-type")?.startsWith("application/x-www-form-urlencoded")) {
      return c.text("Only the page's own form is accepted.", 415);
    }
    const posted = new URLSearchParams(await c.req.text());
    const question = open.find(({ key }) => key === posted.get("question"));
    let answer: JsonObject = { action: "decline" };
    if (question && posted.get("action") === "accept") {
      const { schema, confirm } = question.params;
      const { content, problem } = confirm || !isObject(schema)
        ? { content: { confirm: true }, problem: undefined }
        : await readForm(schema, posted);
      if (problem) return show(c, run, question, form(question, content, problem));
      answer = { action: "accept", content };
    }
    const answered = question && await runtime.runs.answer(run.id, (one) => {
      if (one.key === question.key) one.answer = answer;
    });
    if (!answered) return say(c, "Already answered", "The first answer stands.", 409);
    const next = unanswered(answered).find(isForUser);
    return next
      ? show(c, run, next)
      : say(c, "Thank you", "Go back to your conversation, and say that you have answered.");
  });
  return app;
}

function form({ key, params }: Question, entered?: JsonObject, problem?: string): Html {
  const { schema, url, confirm } = params;
  const [yes, no] = confirm ? ["Yes", "No"] : [schema ? "Send" : "Done", "Decline"];
  return html`
    <form method="post">
      ${problem && html`<p role="alert">${problem}</p>`}
      ${url &&
        html`<p>Open <a href="${url}" target="_blank" rel="noreferrer">${url}</a>, then come back here.</p>`}
      ${isObject(schema) && !confirm && formFields(schema, entered)}
      <input type="hidden" name="question" value="${key}">
      <button class="main" name="action" value="accept">${yes}</button>
      <button name="action" value="decline" formnovalidate>${no}</button>
    </form>
  `;
}
