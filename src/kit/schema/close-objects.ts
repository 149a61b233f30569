import { z } from "zod";

type Node = z.core.$ZodType;

// Where each kind of schema keeps the schemas that read its input.
const CHILDREN = "innerType element valueType in left right rest catchall options items".split(" ");

/**
 * A copy of `schema` in which every plain `z.object` refuses unknown keys, at any depth. Zod would
 * drop them, and a misspelt optional argument would then give a wrong result with no error.
 */
export function closeObjects<T extends Node>(schema: T, copies = new Map<Node, Node>()): T {
  // Each copy has the kind of its original, and Zod has no type that spans the kinds' definitions.
  if (copies.has(schema)) return copies.get(schema) as T;
  const def = schema._zod.def as unknown as Record<string, unknown>;
  const close = (inner: unknown): unknown =>
    Array.isArray(inner)
      ? inner.map(close)
      : inner instanceof z.core.$ZodType
      ? closeObjects(inner, copies)
      : inner;

  // Coercion makes 0 of "" and true of "false". Repair reads such text with care, in its place.
  if (def.coerce && (def.type === "number" || def.type === "boolean")) {
    return z.core.clone(schema, z.core.util.mergeDefs(def, { coerce: false }));
  }
  const children = CHILDREN.filter((key) => key in def);
  // After `z.preprocess`, it is the second half of the pipe that describes the input.
  if (def.in instanceof z.core.$ZodTransform) children.push("out");
  if (children.length === 0 && def.type !== "object" && def.type !== "lazy") return schema;

  // A schema that contains itself finds this stand-in, which leads to the finished copy.
  copies.set(schema, z.lazy(() => copies.get(schema)!));
  const changes = Object.fromEntries(children.map((key) => [key, close(def[key])]));
  if (schema instanceof z.core.$ZodObject) {
    const fields = Object.entries(schema._zod.def.shape);
    changes.shape = Object.fromEntries(fields.map(([name, field]) => [name, close(field)]));
    changes.catchall ??= z.never();
  }
  let copy: Node;
  if (schema instanceof z.core.$ZodLazy) {
    const inner = closeObjects(schema._zod.innerType, copies);
    copy = new z.ZodLazy({ type: "lazy", getter: () => inner, checks: schema._zod.def.checks });
  } else {
    // `mergeDefs` keeps getters, such as the one that makes a fresh default for every call.
    copy = z.core.clone(schema, z.core.util.mergeDefs(schema._zod.def, changes));
  }
  copies.set(schema, copy);
  return copy as T;
}
