import type { OutputUnit } from "@cfworker/json-schema";
import type { z } from "zod";
import { preview } from "../json.ts";
import type { Shapes } from "./shapes.ts";

const MAX_SHOWN = 10;

/** One way in which a value misses its schema. */
export interface Problem {
  path: readonly PropertyKey[];
  message: string;
  unknownKeys?: string[];
}

/** The problems in a failed Zod parse. */
export function zodProblems(issues: readonly z.core.$ZodIssue[]): Problem[] {
  return issues.slice(0, MAX_SHOWN + 1).flatMap((issue): Problem[] => {
    const { path, message } = issue;
    if (issue.code === "unrecognized_keys") return [{ path, message, unknownKeys: issue.keys }];
    if (issue.code !== "invalid_union" || issue.errors.length === 0) {
      return [{ path, message: message.replace(/^Invalid input: |, received \w+$/g, "") }];
    }
    const options = issue.errors.map((errors) => zodProblems(errors)[0]);
    const text = options.map((one) => `${pathText(one.path)} ${one.message}`.trim()).join(", or ");
    return [{ path, message: text.slice(0, 400) }];
  });
}

/** The problems in a failed JSON Schema check, without the lines that only lead to them. */
export function jsonSchemaProblems(errors: OutputUnit[]): Problem[] {
  const leads = /^(\$ref|properties|items|prefixItems|allOf|additionalProperties)$/;
  const shown = errors.filter(({ keyword }) => !leads.test(keyword)).slice(0, 4 * MAX_SHOWN);
  return shown.flatMap(({ instanceLocation, keyword, error }): Problem[] => {
    const path = instanceLocation.split("/").slice(1).map((key) =>
      /^\d+$/.test(key) ? Number(key) : decodeURI(key).replaceAll("~1", "/").replaceAll("~0", "~")
    );
    if (keyword !== "false") return [{ path, message: error.replace(/\.$/, "") }];
    // A declared field that fails its own schema is reported as an unknown one, too.
    const isDeclared = shown.some((other) =>
      other.keyword !== "false" && `${other.instanceLocation}/`.startsWith(`${instanceLocation}/`)
    );
    const unknownKeys = [String(path.at(-1))];
    return isDeclared ? [] : [{ path: path.slice(0, -1), message: error, unknownKeys }];
  });
}

/** Says, for each problem, which field it is, what it needs and what came. */
export function explain(problems: Problem[], value: unknown, shapes: Shapes): string {
  const lines = problems.slice(0, MAX_SHOWN).map(({ path, message, unknownKeys }) => {
    const came = path.reduce((inner, key) => Object(inner)[key], value);
    if (unknownKeys) {
      const keys = unknownKeys.slice(0, MAX_SHOWN).map((key) => preview(pathText([...path, key])));
      const known = shapes.at(path).narrowTo(Object(came)).names.join(", ") || "none";
      return `unknown field ${keys.join(", ")} (known fields: ${known})`;
    }
    // The JSON Schema validator does not say which pattern it was.
    const pattern = message.endsWith("pattern") && shapes.at(path).all.find((one) => one.pattern);
    if (pattern) message += ` ${pattern.pattern}`;
    return `${pathText(path) || "arguments"}: ${message}; got ${preview(came)}`;
  });
  if (problems.length > MAX_SHOWN) lines.push("and more");
  return lines.join("\n");
}

/** A path as it is written in code: `items[2].name`. */
export function pathText(path: readonly PropertyKey[]): string {
  const parts = path.map((key) => typeof key === "number" ? `[${key}]` : `.${String(key)}`);
  return parts.join("").replace(/^\./, "").slice(0, 200);
}
