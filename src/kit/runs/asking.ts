import type { CreateMessageRequestParams, Root } from "@modelcontextprotocol/client";
import { z } from "zod";
import type { QuestionOptions } from "../call/context.ts";
import { ToolError } from "../errors.ts";
import type { JsonObject } from "../json.ts";
import { type JsonSchema, propertiesOf } from "../schema/json-schema.ts";
import { repair } from "../schema/repair.ts";
import { checkOf, describe, type Parsed, type Schema } from "../schema/schema.ts";
import { Shapes } from "../schema/shapes.ts";
import type { Replay } from "./replay.ts";

const MAX_TRIES = 3;

// A field, not an empty form: some hosts accept an empty form without showing it to anyone.
const YES_OR_NO = {
  type: "object",
  properties: { confirm: { type: "boolean", title: "Yes, go ahead" } },
  required: ["confirm"],
};

export async function confirm(replay: Replay, message: string): Promise<boolean> {
  const answer = await replay.question("form", { message, schema: YES_OR_NO, confirm: true });
  return answer.action === "accept" && Object(answer.content).confirm === true;
}

export async function ask<Form extends Schema>(
  replay: Replay,
  message: string,
  form: Form,
  { key }: QuestionOptions = {},
  kind: "form" | "url" = "form",
): Promise<Parsed<Form> | undefined> {
  const schema = describeForm(form);
  for (let tries = 0, shown = message; tries < MAX_TRIES; tries++) {
    const answer = await replay.question(kind, { message: shown, schema }, key);
    if (answer.action !== "accept") return undefined;
    const content = repair(answer.content ?? {}, new Shapes(schema));
    // Either way, the value has passed the schema that `Parsed` takes its type from.
    if (!(form instanceof z.ZodType)) {
      const checked = await checkOf(schema)(content);
      return checked.problems ? undefined : checked.value as Parsed<Form>;
    }
    const { data, error } = await form.safeParseAsync(content);
    // No form can check a refinement, so only by asking again can the user be told of one.
    if (!error?.issues.every(({ code }) => code === "custom")) return data as Parsed<Form>;
    const problems = error.issues.map((one) => [...one.path, one.message].join(": "));
    shown = `${message}\n\nPlease try again. ${problems.join("; ")}`;
  }
}

export async function visit(
  replay: Replay,
  message: string,
  target?: string | z.ZodType,
): Promise<unknown> {
  if (typeof target === "object") return await ask(replay, message, target, {}, "url");
  if (target !== undefined && !/^https?:$/.test(URL.parse(target)?.protocol ?? "")) {
    throw new ToolError("ctx.visit needs an http or https address.");
  }
  return (await replay.question("url", { message, url: target })).action === "accept";
}

export async function sample(
  replay: Replay,
  input: string | CreateMessageRequestParams,
  { key, ...options }: QuestionOptions = {},
): Promise<unknown> {
  if (typeof input !== "string") return given(await replay.question("sampling", input, key));
  const messages = [{ role: "user", content: { type: "text", text: input } }];
  const params = { messages, maxTokens: 1000, ...options };
  const { content } = given(await replay.question("sampling", params, key));
  const texts = [content].flat().map((block) => Object(block).text).filter((t) => t !== undefined);
  if (texts.length === 0) throw new ToolError("The host's model answered with no text.");
  return texts.join("\n");
}

export async function roots(replay: Replay, { key }: QuestionOptions = {}): Promise<Root[]> {
  // The answer was checked when it came in.
  return given(await replay.question("roots", {}, key)).roots as Root[];
}

function given(answer: JsonObject): JsonObject {
  if (typeof answer.refused !== "string") return answer;
  throw new ToolError(`The host refused the request: ${answer.refused}`);
}

function describeForm(form: Schema): JsonSchema {
  const schema = describe(form, "input", "a form");
  for (const [name, { type, items }] of Object.entries(propertiesOf(schema))) {
    const isChoices = type === "array" && (Object(items).enum || Object(items).anyOf);
    if (isChoices || ["string", "number", "integer", "boolean"].includes(String(type))) continue;
    throw new ToolError(
      `A form cannot show the field "${name}". ` +
        "Use a string, a number, a boolean, an enum or an array of an enum.",
    );
  }
  return schema;
}
