import { exactJson, isObject, type JsonObject } from "../../kit/mod.ts";

/** How a value is written into a request, in OpenAPI's terms. */
export interface Style {
  name: string;
  /** One of `STYLES`, or `"json"` for a parameter that is described by its `content`. */
  style: string;
  explode: boolean;
  allowReserved?: boolean;
}

type Pair = [name: string, value: string];
type Encode = (text: string) => string;

const DELIMITERS: Record<string, string> = {
  spaceDelimited: " ",
  pipeDelimited: "|",
  tabDelimited: "\t",
};
/** The styles of each place. The first is its default. Swagger 2 has delimiters in all three. */
const STYLES: Record<string, string[]> = {
  path: ["simple", "label", "matrix", ...Object.keys(DELIMITERS)],
  query: ["form", "deepObject", ...Object.keys(DELIMITERS)],
  header: ["simple", ...Object.keys(DELIMITERS)],
  cookie: ["form", "cookie"],
};

/** The style of a parameter, or of a form's field, with the defaults filled in. */
export function styleOf(name: string, place: string, definition: JsonObject): Style {
  if (!Object.hasOwn(STYLES, place)) throw new Error(`the parameter "${name}" is in "${place}"`);
  const style = String(definition.style ?? STYLES[place][0]);
  if (!STYLES[place].includes(style)) {
    throw new Error(`"${name}" has the style "${style}", which a ${place} parameter cannot have`);
  }
  const mediaType = definition.contentType ?? Object.keys(Object(definition.content))[0];
  return {
    name,
    style: !definition.style && /json/.test(String(mediaType)) ? "json" : style,
    explode: Boolean(definition.explode ?? (style === "form" || style === "cookie")),
    allowReserved: place === "query" && definition.allowReserved === true,
  };
}

/** The names and values that a query, a form or a cookie header gets for one value. */
export function pairs({ name, style, explode }: Style, value: unknown, encode: Encode): Pair[] {
  if (style === "json") return [[encode(name), encode(exactJson(value))]];
  if (style === "deepObject") return nested(name, value).map(([k, v]) => [encode(k), encode(v)]);
  if (explode && isObject(value)) {
    return Object.entries(value).map(([key, item]) => [encode(key), encode(toText(item))]);
  }
  const items = itemsOf(value).map(encode);
  if (explode || items.length === 0) return items.map((item) => [encode(name), item]);
  return [[encode(name), items.join(style in DELIMITERS ? encode(DELIMITERS[style]) : ",")]];
}

/** The text that a path or a header gets for one value. */
export function inline(style: Style, value: unknown, encode: Encode): string {
  const all = pairs(style, value, encode);
  if (style.style === "matrix") return all.map(([k, v]) => v ? `;${k}=${v}` : `;${k}`).join("");
  const hasKeys = style.explode && isObject(value) && style.style !== "json";
  const items = all.map(([key, item]) => hasKeys ? `${key}=${item}` : item);
  return style.style === "label" ? `.${items.join(".")}` : items.join(",");
}

/** `name=value` texts for a query, a form or a cookie header. */
export function queryParts(style: Style, value: unknown): string[] {
  // Even where reserved characters are allowed, none may start another parameter.
  const encode: Encode = style.allowReserved
    ? (text) => percentEncode(text).replace(/%(2F|3A|3F|40|2C|24|5B|5D)/g, decodeURIComponent)
    : percentEncode;
  return pairs(style, value, encode).map((pair) => pair.join("="));
}

export function percentEncode(text: string): string {
  return encodeURIComponent(text.toWellFormed());
}

function toText(value: unknown): string {
  return typeof value === "string" ? value : value === null ? "" : exactJson(value);
}

function itemsOf(value: unknown): string[] {
  const items = isObject(value) ? Object.entries(value).flat() : [value].flat();
  return items.map(toText);
}

/** OpenAPI defines one level. Deeper ones follow the custom of PHP and Rails: `a[b][0]=c`. */
function nested(name: string, value: unknown): Pair[] {
  if (typeof value !== "object" || value === null) return [[name, toText(value)]];
  return Object.entries(value).flatMap(([key, inner]) => nested(`${name}[${key}]`, inner));
}
