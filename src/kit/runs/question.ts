import { z } from "zod";
import type { Abilities } from "../call/client.ts";
import { MissingCapability } from "../errors.ts";
import { isObject, type JsonObject } from "../json.ts";
import { type JsonSchema, propertiesOf } from "../schema/json-schema.ts";

/** Something that a handler waits to hear from the user or the host. */
export interface Question {
  /** Named for the ability that a host needs to take the question itself. */
  kind: "form" | "url" | "sampling" | "roots";
  /** For the user: `message`, and perhaps a `schema` or a `url`. For the host: its request's. */
  params: JsonObject;
  /** The name on the wire, which no other question of the run has. */
  key: string;
  /** The author chose `key`. */
  named?: boolean;
  /** The host has sent the user to the page, or has failed to ask. Only the page is left. */
  host?: "opened" | "failed";
  answer?: JsonObject;
}

export function isForUser({ kind }: Question): boolean {
  return kind === "form" || kind === "url";
}

export function hostCanAsk(question: Question, can: Abilities): boolean {
  return can[question.kind] && !question.host;
}

/** Throws if only the host could answer, and it cannot. The user can always be sent to a page. */
export function checkAskable(kind: Question["kind"], params: JsonObject, can: Abilities): void {
  if (kind === "form" || kind === "url") return;
  if (!can[kind]) throw new MissingCapability(kind, { [kind]: {} });
  if ((params.tools || params.toolChoice) && !can.samplingTools) {
    throw new MissingCapability("sampling with tools", { sampling: { tools: {} } });
  }
}

/** The request that puts a question to a host. `link` gives the address of the run's page. */
export async function toRequest(
  { kind, params }: Question,
  link: () => Promise<string>,
): Promise<{ method: string; params: JsonObject }> {
  if (kind === "sampling") return { method: "sampling/createMessage", params };
  if (kind === "roots") return { method: "roots/list", params };
  const { message, schema } = params;
  return {
    method: "elicitation/create",
    params: kind === "url"
      ? { mode: "url", message, url: await link() }
      : { mode: "form", message, requestedSchema: forHost(Object(schema)) },
  };
}

const FIELD_KEYWORDS = new Set(
  "type title description default minLength maxLength minimum maximum enum enumNames oneOf items"
    .split(" ").concat("minItems", "maxItems"),
);

/** A form with only the keywords that the protocol allows: strict hosts refuse any other. */
function forHost(form: JsonSchema): JsonSchema {
  const isAllowed = ([keyword, value]: [string, unknown]): boolean =>
    keyword === "format"
      ? ["email", "uri", "date", "date-time"].includes(String(value))
      : FIELD_KEYWORDS.has(keyword);
  const fields = Object.entries(propertiesOf(form)).map(([name, field]) => {
    return [name, Object.fromEntries(Object.entries(field).filter(isAllowed))];
  });
  return { type: "object", properties: Object.fromEntries(fields), required: form.required };
}

const fromUser = z.object({
  action: z.enum(["accept", "decline", "cancel"]),
  content: z.record(z.string(), z.unknown()).nullish(),
});
const block = z.looseObject({ type: z.string() });
const answerSchemas = {
  form: fromUser,
  url: fromUser,
  sampling: z.looseObject({ role: z.string(), content: z.union([block, z.array(block)]) }),
  roots: z.object({ roots: z.array(z.looseObject({ uri: z.string() })) }),
};

/** Records the host's response. One that is not well formed leaves the question open. */
export function takeResponse(question: Question, response: unknown): void {
  const { data } = answerSchemas[question.kind].safeParse(response);
  if (!isObject(data)) return;
  // For a link, the host's "accept" says only that the user agreed to go there.
  if (question.kind === "url" && Object(data).action === "accept") question.host = "opened";
  else question.answer = data;
}

/** Records that the host answered with an error. */
export function takeError(question: Question, message: string): void {
  if (isForUser(question)) question.host = "failed";
  else question.answer = { refused: message };
}
