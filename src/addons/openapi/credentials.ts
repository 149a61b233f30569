import { Buffer } from "node:buffer";
import { type Context, type JsonObject, type Setting, SetupError } from "../../kit/mod.ts";
import { arrayOf, objectOf, resolve } from "./document.ts";

/** Fixed text, or a setting. One with no value is left out of the request. */
export type Value = string | Setting<string | undefined>;

/** Where one secret goes in a request. */
export interface Credential {
  place: string;
  name: string;
  value: Value;
  /** The word before it in `Authorization`. */
  scheme?: string;
}

export function valueOf(value: Value, ctx: Pick<Context, "use">): string | undefined {
  return typeof value === "string" ? value : ctx.use(value);
}

/** Matches the author's secrets with the document's security schemes, by name. */
export function credentialsOf(
  document: JsonObject,
  values: Record<string, Value>,
): Map<string, Credential> {
  const schemes = objectOf(objectOf(document.components).securitySchemes);
  const entries = Object.entries(values).map(([key, value]): [string, Credential] => {
    const { type, name, in: place, scheme } = resolve(document, schemes[key]);
    if (type === "apiKey") return [key, { place: String(place), name: String(name), value }];
    const word = type === "oauth2" || type === "openIdConnect" ? "bearer" : String(scheme);
    if (/^(basic|bearer)$/i.test(word)) {
      const scheme = /basic/i.test(word) ? "Basic" : "Bearer";
      return [key, { place: "header", name: "authorization", value, scheme }];
    }
    throw new SetupError(
      `credentials has "${key}", which is not an API key, basic, bearer or OAuth scheme of this ` +
        `API (its schemes: ${Object.keys(schemes).join(", ") || "none"}). Use headers instead.`,
    );
  });
  return new Map(entries);
}

/** The sets of credentials that an operation takes, any one of which will do. */
export function choicesOf(security: unknown, known: Map<string, Credential>): Credential[][] {
  // Many descriptions define a scheme and never say where it applies.
  if (security === undefined) {
    return [[...known.values()], ...[...known.values()].map((one) => [one])];
  }
  return arrayOf(security).map((choice) => Object.keys(objectOf(choice)))
    .filter((keys) => keys.length > 0 && keys.every((key) => known.has(key)))
    .map((keys) => keys.map((key) => known.get(key)!));
}

/** The first choice whose settings all have a value, ready to be sent. */
export function present(
  choices: Credential[][],
  ctx: Context,
): { place: string; name: string; text: string; token: string }[] {
  const chosen = choices.find((choice) => choice.every(({ value }) => valueOf(value, ctx))) ?? [];
  return chosen.map(({ place, name, value, scheme }) => {
    const secret = valueOf(value, ctx)!;
    const token = scheme === "Basic" ? Buffer.from(secret).toString("base64") : secret;
    return { place, name, token, text: scheme ? `${scheme} ${token}` : token };
  });
}
