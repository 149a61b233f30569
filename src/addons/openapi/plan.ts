import type { JsonObject, JsonSchema } from "../../kit/mod.ts";
import { type Body, isPlainObject, planBody } from "./body.ts";
import { arrayOf, objectOf, resolve, unwrap } from "./document.ts";
import { claimName, keyOf } from "./names.ts";
import type { Entry } from "./operations.ts";
import type { Schemas } from "./schemas.ts";
import { type Style, styleOf } from "./styles.ts";

/** OpenAPI says to ignore the first three as parameters. The rest would steer the request. */
const OWN_HEADERS =
  /^(accept|content-type|authorization|host|cookie|content-length|transfer-encoding|connection|forwarded|x-forwarded-host|x-http-method-override)$/i;

/** All that a call needs to know. It holds no part of the document, which can then be freed. */
export interface Plan {
  method: string;
  path: string;
  accept: string;
  input: JsonSchema;
  parameters: (Style & { place: string; argument: string })[];
  /** The body is one argument, or is put together from one for each field. */
  body?: Body & { from: string | [field: string, argument: string][] };
}

/** What the operations of one document share. */
export interface Api {
  document: JsonObject;
  schemas: Schemas;
  /** The keys of the parameters that the model may not set. */
  hidden: ReadonlySet<string>;
}

/** Works out a tool's arguments, and where each goes. Throws the reason if that cannot be done. */
export function planOperation({ operation, definition }: Entry, api: Api): Plan {
  const { document } = api;
  const { method } = operation;
  if (method === "TRACE") throw new Error("fetch cannot send TRACE");
  if (method === "QUERY") throw new Error("QUERY is not supported");
  // Some descriptions add a fragment to tell two operations on one path apart.
  const path = operation.path.replace(/#.*/, "").replace(/^\/?/, "/");
  const input = new Arguments(document);

  const parameters = parametersOf(path, definition, api).map((parameter) => {
    const [name, place] = [String(parameter.name), String(parameter.in)];
    const [media] = Object.values(objectOf(parameter.content));
    const own = objectOf(parameter.schema ?? objectOf(media).schema);
    // An id's schema is often shared with replies, where it is read-only.
    const schema: JsonObject = { ...own, readOnly: false };
    if (parameter.description) schema.description = parameter.description;
    const argument = input.add(name, place, schema, place === "path" || !!parameter.required);
    return { ...styleOf(name, place, parameter), place, argument };
  });

  let body: Plan["body"];
  const requestBody = resolve(document, definition.requestBody);
  if (method === "GET" || method === "HEAD") {
    if (requestBody.required) throw new Error(`fetch cannot send a body with ${method}`);
  } else if (Object.keys(objectOf(requestBody.content)).length > 0) {
    const [planned, schema] = planBody(document, requestBody);
    body = { ...planned, from: addBody(input, schema, planned.isRequired, document) };
  }

  const accept = acceptOf(document, definition);
  return { method, path, accept, parameters, body, input: api.schemas.convert(input.schema) };
}

/** A tool's arguments, under names that are valid and distinct. */
class Arguments {
  #taken = new Set(["__proto__"]);
  #properties: JsonObject = {};
  #required: string[] = [];

  constructor(private document: JsonObject) {}

  add(name: string, place: string, schema: unknown, isRequired: boolean): string {
    // `date<` and `date>` lose what tells them apart, and a name in Chinese loses everything.
    if (/[^\w.$[\]-]/.test(name)) {
      const { description = "" } = resolve(this.document, schema);
      schema = { ...objectOf(schema), description: `The API's "${name}". ${description}`.trim() };
    }
    const wanted = this.#taken.has(name) ? `${name}_${place}` : name;
    const argument = claimName(wanted, `${place} ${name}`, this.#taken);
    this.#properties[argument] = schema;
    if (isRequired) this.#required.push(argument);
    return argument;
  }

  get schema(): JsonObject {
    const [properties, required] = [this.#properties, this.#required];
    return { type: "object", properties, required, additionalProperties: false };
  }
}

/** The path's variables in order, declared or not, and then the other parameters. */
function parametersOf(path: string, definition: JsonObject, api: Api): JsonObject[] {
  const found = new Map<string, JsonObject>();
  for (const [, name] of path.matchAll(/\{([^{}]+)\}/g)) {
    found.set(keyOf("path", name), { name, in: "path", schema: { type: "string" } });
  }
  for (const node of arrayOf(definition.parameters)) {
    const parameter = resolve(api.document, node);
    const { name, in: place } = parameter;
    if (typeof name !== "string" || typeof place !== "string") {
      throw new Error('a parameter has no "name" or no "in"');
    }
    const key = keyOf(place, name);
    const isLeftOut = place === "path"
      ? !found.has(key)
      : api.hidden.has(key) || (place === "header" && OWN_HEADERS.test(name));
    if (!isLeftOut) found.set(key, parameter);
  }
  return [...found.values()];
}

/** Models do best with flat arguments, so the fields of a plain object are added one by one. */
function addBody(
  input: Arguments,
  schema: JsonObject,
  isRequired: boolean,
  document: JsonObject,
): NonNullable<Plan["body"]>["from"] {
  const properties = objectOf(schema.properties);
  const required = arrayOf(schema.required);
  const fields = Object.entries(properties).filter(([, one]) => !unwrap(document, one).readOnly);
  const isFlat = isPlainObject(schema) && fields.length > 0 &&
    required.every((name) => Object.hasOwn(properties, String(name)));
  if (!isFlat) return input.add("body", "body", schema, isRequired);
  return fields.map(([name, field]) => {
    return [name, input.add(name, "body", field, isRequired && required.includes(name))];
  });
}

/** JSON if the operation can answer with it, or else whatever it offers. */
function acceptOf(document: JsonObject, definition: JsonObject): string {
  const types = Object.entries(objectOf(definition.responses))
    .filter(([status]) => status.startsWith("2"))
    .flatMap(([, response]) => {
      try {
        return Object.keys(objectOf(resolve(document, response).content));
      } catch {
        // A request can be made without knowing what comes back.
        return [];
      }
    });
  const best = types.find((type) => type === "application/json") ??
    types.find((type) => type.includes("json")) ?? types[0];
  return best ? `${best}, */*;q=0.5` : "*/*";
}
