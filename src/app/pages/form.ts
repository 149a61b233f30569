import { html, raw } from "hono/html";
import type { JsonObject } from "../../kit/json.ts";
import { isRequired, type JsonSchema, propertiesOf } from "../../kit/schema/json-schema.ts";
import { inputParser } from "../../kit/schema/schema.ts";
import { adviceFor, labelOf } from "./field-text.ts";
import type { Html } from "./page.ts";

const INPUT_TYPES = new Map([
  ["email", "email"],
  ["uri", "url"],
  ["date", "date"],
  ["password", "password"],
]);

/** The fields of a form, with what the user has entered so far, or else the defaults. */
export function formFields(schema: JsonSchema, entered?: JsonObject): Html[] {
  return Object.entries(propertiesOf(schema)).map(([name, field], index) => {
    const id = `field-${index}`;
    const given = entered ? entered[name] : field.default;
    // A password is never sent back to the browser.
    const value = field.format === "password" ? undefined : given;
    const title = labelOf(name, field);
    const hint = html`<small id="${id}-hint">${field.description ?? ""}</small>`;
    const common = { id, name: id, "aria-describedby": `${id}-hint` };
    if (field.type === "boolean") {
      const box = checkbox(title, { ...common, checked: value === true });
      return html`<div class="field">${box}${hint}</div>`;
    }
    if (field.type === "array") {
      const boxes = choicesOf(Object(field.items)).map(([choice, label]) =>
        checkbox(label, { name: id, value: choice, checked: [value].flat().includes(choice) })
      );
      return html`<fieldset class="field"><legend>${title}</legend>${hint}${boxes}</fieldset>`;
    }
    const required = isRequired(schema, name);
    const note = required ? "" : html`<span>(optional)</span>`;
    const label = html`<label for="${id}">${title} ${note}</label>`;
    const input = control(field, value, { ...common, required });
    return html`<div class="field">${label}${hint}${input}</div>`;
  });
}

function checkbox(label: unknown, own: JsonObject): Html {
  return html`<label><input type="checkbox" ${attributes(own)}> ${label}</label>`;
}

/** A list to choose from, or else a box to type in. */
function control(field: JsonSchema, value: unknown, own: JsonObject): Html {
  const options = choicesOf(field).map(([choice, label]) =>
    html`<option ${attributes({ value: choice, selected: choice === value })}>${label}</option>`
  );
  return options.length > 0
    ? html`<select ${attributes(own)}><option value="">Choose…</option>${options}</select>`
    : html`<input ${attributes({ ...own, ...inputKind(field), value })}>`;
}

/** What was posted, with the schema's types, and what is wrong with it if anything is. */
export async function readForm(
  schema: JsonSchema,
  posted: URLSearchParams,
): Promise<{ content: JsonObject; problem?: string }> {
  const fields = Object.entries(propertiesOf(schema));
  const entries = fields.flatMap(([name, field], index): [string, unknown][] => {
    const values = posted.getAll(`field-${index}`);
    if (field.type === "boolean") return [[name, values.length > 0]];
    if (field.type !== "array") return values[0] ? [[name, inStrictForm(values[0], field)]] : [];
    const isAnswered = values.length > 0 || isRequired(schema, name) || field.default;
    return isAnswered ? [[name, values]] : [];
  });
  const content = Object.fromEntries(entries);
  const parsed = await parse(schema, content);
  if (parsed) return { content: parsed };
  const lines = await Promise.all(fields.map(async ([name, field]) => {
    const required = isRequired(schema, name) ? [name] : [];
    const alone = { ...schema, properties: { [name]: field }, required };
    const value = Object.fromEntries(entries.filter(([key]) => key === name));
    return await parse(alone, value) ? [] : `${labelOf(name, field)}: ${adviceFor(field)}.`;
  }));
  return { content, problem: lines.flat().join("\n") || "These answers do not fit together." };
}

/** A browser lets through ".5", "007" and "https://a.example/é", which the schema's check does not. */
function inStrictForm(text: string, { type, format }: JsonSchema): string {
  if (format === "uri") return /[^!-~]/.test(text) && URL.parse(text)?.href || text;
  const isNumber = type === "number" || type === "integer";
  return isNumber ? text.replace(/^(-?)0*(?=\d)/, "$1").replace(/^(-?)\./, "$10.") : text;
}

async function parse(schema: JsonSchema, content: JsonObject): Promise<JsonObject | undefined> {
  const parser = inputParser(schema, "the form");
  try {
    return Object(await parser.parse(content));
  } catch {
    return undefined;
  }
}

function choicesOf({ enum: values, enumNames, oneOf, anyOf }: JsonSchema): [unknown, unknown][] {
  if (Array.isArray(values)) {
    return values.map((value, i) => [value, Object(enumNames)[i] ?? value]);
  }
  const titled = oneOf ?? anyOf;
  return Array.isArray(titled) ? titled.map((one) => [one.const, one.title ?? one.const]) : [];
}

function inputKind(
  { type, format, minimum, maximum, minLength, maxLength }: JsonSchema,
): JsonObject {
  if (type === "string") {
    return {
      type: INPUT_TYPES.get(String(format)) ?? "text",
      minlength: minLength,
      maxlength: maxLength,
    };
  }
  return { type: "number", step: type === "integer" ? 1 : "any", min: minimum, max: maximum };
}

/** The names are ours. The values may be anyone's, and are escaped. */
function attributes(all: JsonObject): Html[] {
  return Object.entries(all).filter(([, value]) => value !== undefined && value !== false)
    .map(([name, value]) =>
      html`
        ${raw(name)}="${value === true ? "" : String(value)}"
      `
    );
}
