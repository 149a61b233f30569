import assert from "node:assert/strict";
import { html } from "hono/html";
import { z } from "zod";
import { formFields, readForm } from "../../../src/app/pages/form.ts";

const schema = z.toJSONSchema(z.object({
  guestCount: z.number().int().min(1),
  contact_email: z.email().optional(),
  pin: z.string().min(4).max(8).meta({ title: "Door code", format: "password" }),
  extras: z.array(z.enum(["tea", "cake"])).min(1),
  size: z.enum(["small", "large"]),
}));
const post = (...values) =>
  readForm(schema, new URLSearchParams(values.map((value, i) => [`field-${i}`, value])));

Deno.test("a form says what each wrong field needs, in a person's words", async () => {
  assert.deepEqual((await post("0", "a@b", "123")).problem.split("\n"), [
    "Guest count: enter a whole number, at least 1.",
    "Contact email: enter an email address, such as ana@example.com.",
    "Door code: enter 4 to 8 characters.",
    "Extras: choose at least 1.",
    "Size: choose one.",
  ]);
  assert.equal((await post("2", "", "1234", "tea", "")).problem, "Size: choose one.");
  assert.deepEqual(await post("2", "", "1234", "tea", "small"), {
    content: { guestCount: 2, pin: "1234", extras: ["tea"], size: "small" },
  });
});

Deno.test("a form that is shown again keeps what was entered, but for a password", async () => {
  const { content } = await post("77", "", "hunter2");
  const page = String(await html`${formFields(schema, content)}`);
  assert.match(page, /value="77"/);
  assert.match(page, /type="password"/);
  assert.doesNotMatch(page, /hunter2/);
});

Deno.test("a form takes every number and address that the browser lets through", async () => {
  const form = z.toJSONSchema(z.object({ n: z.number().optional(), url: z.url().optional() }));
  const read = async (n, url = "") =>
    (await readForm(form, new URLSearchParams({ "field-0": n, "field-1": url }))).content;
  for (const [text, n] of [[".5", 0.5], ["-.5", -0.5], ["007", 7], ["0", 0], ["0.50", 0.5]]) {
    assert.deepEqual(await read(text), { n });
  }
  assert.deepEqual(await read("", "https://a.example/é"), { url: "https://a.example/%C3%A9" });
});
