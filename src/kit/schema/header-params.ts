import { SetupError } from "../errors.ts";
import { isObject } from "../json.ts";
import { type JsonSchema, propertiesOf } from "./json-schema.ts";

/** An argument that 2026 clients repeat in an HTTP header, for gateways to route on. */
export interface HeaderParam {
  header: string;
  path: string[];
}

/** Finds the `x-mcp-header` marks in a tool's input. Clients drop a tool that has a bad one. */
export function headerParams(input: JsonSchema, owner: string): HeaderParam[] {
  const found: HeaderParam[] = [];
  const visit = (schema: JsonSchema, path: string[]): void => {
    if (!isObject(schema)) return;
    const name = schema["x-mcp-header"];
    if (name !== undefined) {
      const header = `mcp-param-${name}`.toLowerCase();
      const isValid = typeof name === "string" && /^[\w!#$%&'*+.^`|~-]+$/.test(name) &&
        ["string", "integer", "boolean"].includes(String(schema.type)) &&
        !found.some((other) => other.header === header);
      if (!isValid) {
        throw new SetupError(
          `In ${owner}, the x-mcp-header of "${path.join(".")}" must be a header name that is ` +
            "used once, on a string, an integer or a boolean.",
        );
      }
      found.push({ header, path });
    }
    for (const [key, field] of Object.entries(propertiesOf(schema))) visit(field, [...path, key]);
  };
  visit(input, []);
  if (JSON.stringify(input).split('"x-mcp-header":"').length - 1 === found.length) return found;
  throw new SetupError(
    `In ${owner}, an x-mcp-header is inside an array, a union or a reference. Move it out.`,
  );
}
