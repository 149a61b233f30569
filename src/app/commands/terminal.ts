import process from "node:process";
import { createInterface, type Interface } from "node:readline";
import { pathToFileURL } from "node:url";
import { SetupError } from "../../kit/errors.ts";
import { cleanJson, cleanText } from "../../kit/features/result-text.ts";
import type { JsonObject } from "../../kit/json.ts";
import { isRequired, type JsonSchema, propertiesOf } from "../../kit/schema/json-schema.ts";
import { checkOf } from "../../kit/schema/schema.ts";
import { Shapes } from "../../kit/schema/shapes.ts";
import { fromText } from "../settings/value.ts";

/** Plays the host's part in a call, with questions on standard error and answers from the input. */
export class Terminal implements Disposable {
  #input?: Interface;
  #lines?: AsyncIterator<string>;

  /** The response to a request that a host would get. The end of the input is a no. */
  async answer({ method, params }: { method: string; params: JsonObject }): Promise<JsonObject> {
    if (method === "roots/list") return { roots: [{ uri: pathToFileURL(Deno.cwd()).href }] };
    if (method === "sampling/createMessage") {
      const said = Object.values(Object(params.messages)).flatMap((one) => Object(one).content);
      say(said.map(({ text, type }) => text ?? `[${type}]`).join("\n"));
      const text = await this.#read("Answer as the model");
      if (text === undefined) throw new SetupError("The call needs the model's answer as input.");
      return { role: "assistant", model: "terminal", content: { type: "text", text } };
    }
    say(String(params.message));
    if (params.mode === "url") {
      say(`Answer at ${params.url}`);
      return { action: "accept" };
    }
    const form = Object(params.requestedSchema);
    const content: JsonObject = {};
    for (const [name, field] of Object.entries(propertiesOf(form))) {
      const answer = await this.#field(name, field, isRequired(form, name));
      if (!answer) return { action: "cancel" };
      content[name] = answer.value;
    }
    return { action: "accept", content };
  }

  [Symbol.dispose](): void {
    this.#input?.close();
  }

  /** Asks until the answer suits the field. */
  async #field(
    name: string,
    field: JsonSchema,
    required: boolean,
  ): Promise<{ value: unknown } | undefined> {
    const choices = field.type === "boolean" ? ["y", "n"] : field.enum ?? Object(field.items).enum;
    const hints = [choices?.join("/"), field.description, !required && "optional"].filter(Boolean);
    const label = `${field.title ?? name}${hints.length > 0 ? ` (${hints.join("; ")})` : ""}`;
    for (let line; (line = await this.#read(label)) !== undefined;) {
      if (line === "" && !required) return { value: undefined };
      const checked = await checkOf(field)(fromText([line], new Shapes(field)));
      if (!checked.problems) return checked;
      say(`  ${checked.problems[0].message}.`);
    }
  }

  async #read(label: string): Promise<string | undefined> {
    this.#input ??= createInterface({ input: process.stdin });
    this.#lines ??= this.#input[Symbol.asyncIterator]();
    process.stderr.write(`  ${cleanText(label)}: `);
    const { value } = await this.#lines.next();
    // Nobody pressed Enter, so the line is still open.
    if (value === undefined || !Deno.stdin.isTerminal()) say("");
    return value;
  }
}

/** Shows a call's progress, or its log message. */
export function showNotice({ method, params }: JsonObject): void {
  const { progress, total, message = "", level, data } = Object(params);
  if (method === "notifications/progress") {
    say(`[${progress}${total === undefined ? "" : `/${total}`}] ${message}`);
  } else say(`${level}: ${typeof data === "string" ? data : cleanJson(data)}`);
}

function say(text: string): void {
  process.stderr.write(`${cleanText(text)}\n`);
}
