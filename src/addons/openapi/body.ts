import { Buffer } from "node:buffer";
import { exactJson, type JsonObject, ToolError } from "../../kit/mod.ts";
import { arrayOf, objectOf, resolve, unwrap } from "./document.ts";
import { pairs, queryParts, type Style, styleOf } from "./styles.ts";

/** The kinds of body, the most convenient for a model first. */
const KINDS = {
  json: /^[^;]*[/+]json\b/i,
  form: /^application\/x-www-form-urlencoded/i,
  multipart: /^multipart\/form-data/i,
  text: /^text\/|[/+](xml|yaml|x-ndjson|jsonl|graphql)\b/i,
  bytes: /^(?!multipart\/)/i,
};
const BASE64 = { type: "string", contentEncoding: "base64" };

/** How a request's body is written. */
export interface Body {
  kind: string;
  mediaType: string;
  isRequired: boolean;
  fields: Map<string, Field>;
}

interface Field extends Style {
  /** Without a style of its own, an object is sent as JSON and not taken apart. */
  isStyled?: boolean;
  isFile?: boolean;
  contentType?: string;
}

/** Chooses one of the body's media types, and gives the schema of what the model must supply. */
export function planBody(document: JsonObject, requestBody: JsonObject): [Body, JsonObject] {
  const offers = Object.entries(objectOf(requestBody.content)).map(([type, node]) => {
    const media = objectOf(node);
    const schema = mergeParts(document, media.schema);
    const isData = schema.properties || schema.type === "object" || schema.type === "array";
    const exact = isData ? "application/json" : "application/octet-stream";
    return { mediaType: type.includes("*") ? exact : type, media, schema };
  });
  for (const [kind, pattern] of Object.entries(KINDS)) {
    const fitting = offers.filter(({ mediaType }) => pattern.test(mediaType));
    const offer = fitting.find(({ mediaType }) => mediaType === "application/json") ?? fitting[0];
    if (!offer) continue;
    const { mediaType, media, schema } = offer;
    const isRequired = requestBody.required === true;
    const body: Body = { kind, mediaType, isRequired, fields: new Map() };
    if (kind === "json") return [body, schema];
    if (kind === "text") {
      return [body, { type: "string", description: `The body, as ${mediaType}` }];
    }
    if (kind === "bytes") return [body, { ...BASE64, description: `${mediaType}, in base64` }];

    const properties = { ...objectOf(schema.properties) };
    for (const [name, field] of Object.entries(properties)) {
      const encoding = objectOf(objectOf(media.encoding)[name]);
      const file = kind === "multipart" ? asFile(document, field) : undefined;
      // Of a list or a range of types, none is known to be the file's.
      const contentType = String(encoding.contentType).match(/^\w+\/[\w.+-]+$/)?.[0];
      const style = styleOf(name, "query", encoding);
      const isStyled = style.style !== "form" || "style" in encoding || "explode" in encoding;
      body.fields.set(name, { ...style, isStyled, isFile: !!file, contentType });
      if (file) properties[name] = file;
    }
    return [body, { ...schema, type: "object", properties }];
  }
  throw new Error(`its body is ${offers.map(({ mediaType }) => mediaType)}, which cannot be sent`);
}

/** The body for `value`. A `Blob` has a content type of its own. */
export function writeBody({ kind, fields }: Body, value: unknown): BodyInit {
  if (kind === "json") return exactJson(value);
  if (kind === "text") return String(value);
  if (kind === "bytes") return fromBase64(value, "body");
  const given = Object.entries(objectOf(value)).filter(([, item]) => item !== null)
    .map(([name, item]) => {
      const field: Field = fields.get(name) ?? styleOf(name, "query", {});
      return { field, item: field.isStyled ? item : [item].flat() };
    });
  if (kind === "form") return given.flatMap(({ field, item }) => queryParts(field, item)).join("&");

  // `FormData` can give a type only to a file, and it rewrites the line ends of text.
  const boundary = crypto.randomUUID();
  const parts = given.flatMap(({ field, item }) => partsOf(field, item))
    .flatMap(([head, data]) => [`--${boundary}\r\n${head}\r\n\r\n`, data, "\r\n"]);
  const type = `multipart/form-data; boundary=${boundary}`;
  return new Blob([...parts, `--${boundary}--\r\n`], { type });
}

/** The headers and the data of each part that one field makes. */
function partsOf(field: Field, value: unknown): [string, BlobPart][] {
  const { name, isFile, isStyled, contentType } = field;
  const items = [value].flat();
  const headOf = (key: string, type?: string): string => {
    const quoted = `"${key.replace(/["\\\r\n]/g, encodeURIComponent)}"`;
    return `Content-Disposition: form-data; name=${quoted}${isFile ? `; filename=${quoted}` : ""}` +
      (type ? `\r\nContent-Type: ${type}` : "");
  };
  if (isFile) {
    const head = headOf(name, contentType ?? "application/octet-stream");
    return items.map((one) => [head, fromBase64(one, name)]);
  }
  return pairs(field, value, String).map(([key, text], i) => {
    const isJson = !isStyled && typeof items[i] === "object";
    return [headOf(key, contentType ?? (isJson ? "application/json" : undefined)), text];
  });
}

/** One object schema for an `allOf` of plain ones, so that its fields can be arguments. */
function mergeParts(document: JsonObject, node: unknown): JsonObject {
  const schema = resolve(document, node);
  const { allOf, ...own } = schema;
  if (!allOf) return schema;
  const parts = [...arrayOf(allOf).map((part) => mergeParts(document, part)), own];
  if (!parts.every(isPlainObject)) return schema;
  const fields = new Map<string, unknown>();
  for (const [name, field] of parts.flatMap((part) => Object.entries(objectOf(part.properties)))) {
    fields.set(name, fields.has(name) ? { allOf: [fields.get(name), field] } : field);
  }
  const required = parts.flatMap((part) => arrayOf(part.required));
  return { type: "object", properties: Object.fromEntries(fields), required };
}

/** True if the schema says nothing but which fields an object has. */
export function isPlainObject(schema: JsonObject): boolean {
  return [schema.type ?? "object"].flat().includes("object") &&
    ["allOf", "anyOf", "oneOf", "additionalProperties", "patternProperties", "not", "if"]
      .every((keyword) => !schema[keyword]);
}

/** The schema of the argument for a field that holds one file or several. */
function asFile(document: JsonObject, node: unknown): JsonObject | undefined {
  const field = unwrap(document, node);
  const one = field.items ? unwrap(document, field.items) : field;
  if (one.format !== "binary" && !(one.contentMediaType && !one.contentEncoding)) return undefined;
  const description = `${field.description ?? "A file"} (in base64)`;
  return one === field ? { ...BASE64, description } : { type: "array", items: BASE64, description };
}

function fromBase64(value: unknown, name: string): Uint8Array<ArrayBuffer> {
  const text = String(value).replace(/\s/g, "").replace(/==?$/, "");
  const bytes = Buffer.from(text, "base64");
  // The decoder skips what it cannot read, which would send a damaged file.
  if (bytes.toString("base64url") === text.replaceAll("+", "-").replaceAll("/", "_")) return bytes;
  throw new ToolError(`${name} must be in base64.`);
}
