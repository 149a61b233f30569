import { isObject, type JsonObject } from "../json.ts";
import { type JsonSchema, propertiesOf } from "./json-schema.ts";

/** Every schema that one place in a value might have to match: a union has several. */
export class Shapes {
  readonly all: JsonSchema[] = [];
  #root: JsonSchema;
  #fields = new Map<string, Shapes>();
  #items?: Shapes;

  constructor(root: JsonSchema, schemas: unknown[] = [root]) {
    this.#root = root;
    const seen = new Set<unknown>();
    for (const schema of schemas) this.#add(schema, seen);
  }

  /** True if a value of this type could be valid here. It never rules out a valid value. */
  admits(value: unknown): boolean {
    return this.all.some((shape) => admits(shape, value));
  }

  /** The shapes that an object here might have. */
  get objects(): JsonSchema[] {
    return this.all.filter((shape) => hasType(shape, "object"));
  }

  /** The names of the fields that an object here is declared to have. */
  get names(): string[] {
    return [...new Set(this.objects.flatMap((shape) => Object.keys(propertiesOf(shape))))];
  }

  /** Leaves out the members of a union whose tag, a field with one value, rules out `value`. */
  narrowTo(value: JsonObject): Shapes {
    if (this.all.length < 2) return this;
    const fitting = this.objects.filter((shape) =>
      Object.entries(propertiesOf(shape)).every(([name, field]) =>
        typeof field?.const !== "string" || typeof value[name] !== "string" ||
        field.const === value[name]
      )
    );
    return fitting.length > 0 && fitting.length < this.objects.length
      ? new Shapes(this.#root, fitting)
      : this;
  }

  field(name: string): Shapes {
    const known = this.#fields.get(name);
    if (known) return known;
    let declared = false;
    const schemas = this.objects.map((shape) => {
      const properties = propertiesOf(shape);
      if (!Object.hasOwn(properties, name)) {
        return shape.patternProperties ? true : shape.additionalProperties ?? true;
      }
      declared = true;
      return properties[name];
    });
    const shapes = new Shapes(this.#root, schemas);
    if (declared) this.#fields.set(name, shapes);
    return shapes;
  }

  item(index: number): Shapes {
    if (this.#items) return this.#items;
    const arrays = this.all.filter((shape) => hasType(shape, "array"));
    const schemas = arrays.map(({ prefixItems, items }) =>
      (Array.isArray(prefixItems) ? prefixItems[index] : undefined) ?? items ?? true
    );
    const shapes = new Shapes(this.#root, schemas);
    if (!arrays.some((shape) => shape.prefixItems)) this.#items = shapes;
    return shapes;
  }

  at(path: readonly PropertyKey[]): Shapes {
    return path.reduce<Shapes>(
      (shapes, key) => typeof key === "number" ? shapes.item(key) : shapes.field(String(key)),
      this,
    );
  }

  #add(schema: unknown, seen: Set<unknown>): void {
    if (schema === false || seen.has(schema)) return;
    seen.add(schema);
    if (!isObject(schema)) return void this.all.push({});
    const { $ref, anyOf, oneOf, allOf, properties, ...rest } = schema;
    // Taking the parts of `allOf` as alternatives admits too much, which only repairs less.
    const branches = anyOf ?? oneOf ?? allOf;
    if (properties) this.all.push(schema);
    else if (typeof $ref === "string") this.#add(resolve(this.#root, $ref), seen);
    else if (!Array.isArray(branches)) this.all.push(schema);
    // Keywords beside a union, such as `items`, hold for each of its members.
    else branches.forEach((one) => this.#add(isObject(one) ? { ...rest, ...one } : one, seen));
  }
}

/** The schema that a `$ref` names, or `true` if it is not a place in `root`. */
export function resolve(root: JsonSchema, pointer: string): unknown {
  if (!/^#(\/|$)/.test(pointer)) return true;
  return pointer.split("/").slice(1).reduce<unknown>(
    (node, key) => isObject(node) ? node[key.replaceAll("~1", "/").replaceAll("~0", "~")] : true,
    root,
  );
}

export function hasType({ type }: JsonSchema, name: string): boolean {
  return type === undefined || type === name || (Array.isArray(type) && type.includes(name));
}

function admits(shape: JsonSchema, value: unknown): boolean {
  if (Array.isArray(value)) return hasType(shape, "array");
  if (isObject(value)) return hasType(shape, "object");
  if (Array.isArray(shape.enum)) return shape.enum.includes(value);
  if ("const" in shape) return shape.const === value;
  if (typeof value === "number") return hasType(shape, "number") || hasType(shape, "integer");
  return hasType(shape, value === null ? "null" : typeof value);
}
