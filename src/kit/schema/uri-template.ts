import { SetupError } from "../errors.ts";

type Names<List extends string> = List extends `${infer First},${infer Rest}` ? First | Names<Rest>
  : List;

/** The variables of a URI template: `{a}` and `{+a}` are required, `{?a,b}` are optional. */
export type UriParams<Uri extends string> = string extends Uri ? Record<string, string>
  : Uri extends `${string}{${infer Expression}}${infer Rest}` ?
      & (Expression extends `?${infer List}` ? { [Name in Names<List>]?: string }
        : Record<Expression extends `+${infer Name}` ? Name : Expression, string>)
      & UriParams<Rest>
  : Record<never, string>;

export interface UriTemplate {
  variables: string[];
  /** An instance that another template matches only if it takes all that this one does. */
  sample?: string;
  /** The decoded variables, if `uri` is an instance of the template. */
  match(uri: string): Record<string, string> | undefined;
}

/** Compiles the part of RFC 6570 that can be matched in one pass, with no backtracking. */
export function uriTemplate(template: string): UriTemplate {
  const [, path, queryList] = template.match(/^(.*?)(?:\{\?([\w,]+)\})?$/s)!;
  const [prefix, ...rest] = path.split(/\{(\+?\w+)\}/);
  const parts = Array.from({ length: rest.length / 2 }, (_, i) => ({
    name: rest[2 * i].replace("+", ""),
    spans: rest[2 * i].startsWith("+"),
    next: rest[2 * i + 1],
  }));
  const query = queryList?.split(",") ?? [];
  const literals = [prefix, ...parts.map((part) => part.next)];
  const variables = [...parts.map((part) => part.name), ...query];
  const isAmbiguous = literals.slice(1, -1).includes("") || variables.includes("") ||
    new Set(variables).size < variables.length;
  if (isAmbiguous || literals.some((text) => /[{}]/.test(text))) {
    throw new SetupError(
      `The URI template ${template} cannot be matched. ` +
        "Use {name}, {+path} and a final {?a,b}, each name once, with text between two variables.",
    );
  }

  function match(uri: string): Record<string, string> | undefined {
    if (!uri.startsWith(prefix)) return undefined;
    const params: Record<string, string> = {};
    const mark = query.length > 0 ? uri.indexOf("?") : -1;
    if (mark >= 0) {
      for (const [name, value] of new URLSearchParams(uri.slice(mark + 1))) {
        if (!query.includes(name) || Object.hasOwn(params, name)) return undefined;
        params[name] = value;
      }
      uri = uri.slice(0, mark);
    }
    let at = prefix.length;
    for (const [i, { name, spans, next }] of parts.entries()) {
      const isGreedy = spans || i === parts.length - 1;
      const end = isGreedy ? uri.lastIndexOf(next) : uri.indexOf(next, at + 1);
      const value = end > at ? decodeVariable(uri.slice(at, end), spans) : undefined;
      if (value === undefined) return undefined;
      params[name] = value;
      at = end + next.length;
    }
    return at === uri.length ? params : undefined;
  }

  const sample = prefix + parts.map(({ spans, next }) => (spans ? "{/}" : "{}") + next).join("");
  return { variables, sample, match };
}

function decodeVariable(text: string, spans: boolean): string | undefined {
  if (!spans && /[/?#]/.test(text)) return undefined;
  try {
    const value = decodeURIComponent(text);
    // A handler may well join the value to a folder or a URL, which `..` would climb out of.
    return /(^|[/\\])\.\.([/\\]|$)|\0/.test(value) ? undefined : value;
  } catch {
    return undefined;
  }
}
