import { isObject } from "../json.ts";
import { type JsonSchema, propertiesOf } from "./json-schema.ts";
import { hasType, resolve } from "./shapes.ts";

/**
 * Keeps the declared fields of an object that lists fields and does not ask for more. A field is
 * declared if any part of its object's schema names it.
 */
export function prune(value: unknown, root: JsonSchema, schemas: unknown[] = [root]): unknown {
  if (typeof value !== "object" || value === null) return value;
  const parts = partsOf(schemas, root);
  if (Array.isArray(value)) {
    return value.map((item, i) =>
      prune(item, root, parts.map(({ prefixItems, items }) => Object(prefixItems)[i] ?? items))
    );
  }
  const isOpen = !parts.some((part) => part.properties) ||
    parts.some((part) => asksForMore(part, root));
  const fields = Object.entries(value).flatMap(([name, field]) => {
    const declaring = parts.map(propertiesOf).filter((fields) => Object.hasOwn(fields, name));
    if (declaring.length === 0 && !isOpen) return [];
    const inner = declaring.length > 0
      ? declaring.map((fields) => fields[name])
      : parts.map((part) => part.patternProperties ? true : part.additionalProperties);
    return [[name, prune(field, root, inner)]];
  });
  return Object.fromEntries(fields);
}

/** The schemas, and all that they refer to or are made of. */
function partsOf(schemas: unknown[], root: JsonSchema): JsonSchema[] {
  const parts = new Set(schemas.filter(isObject));
  for (const { $ref, allOf, anyOf, oneOf, then, else: otherwise } of parts) {
    const target = typeof $ref === "string" && resolve(root, $ref);
    for (const part of [target, allOf, anyOf, oneOf, then, otherwise].flat()) {
      if (isObject(part)) parts.add(part);
    }
  }
  return [...parts];
}

function asksForMore(part: JsonSchema, root: JsonSchema): boolean {
  const { $ref, properties, anyOf, oneOf } = part;
  if (part.additionalProperties || part.patternProperties || part.unevaluatedProperties) {
    return true;
  }
  // What cannot be looked up may declare anything.
  if (typeof $ref === "string" && !isObject(resolve(root, $ref))) return true;
  // A union may have a member that is any object at all.
  return !properties &&
    [anyOf ?? [], oneOf ?? []].flat().some((member) =>
      partsOf([member], root).every((one) => hasType(one, "object") && !one.properties)
    );
}
