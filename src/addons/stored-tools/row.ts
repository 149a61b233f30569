import { z } from "zod";
import { SetupError } from "../../kit/mod.ts";
import { objectSchema } from "./object-schema.ts";

/** Names that say that their value is a credential. */
const CREDENTIAL = /^(cookie|key)$|(auth|authorization|-key|api_?key|token|secret|password)$/i;

const secret = z.strictObject({ secret: z.string(), prefix: z.string().default("") });

/** Headers or query parameters. Each is fixed text, or names a secret. */
function fields(name: z.ZodString, text: z.ZodType<string>) {
  const value = z.union([text, secret], 'Needs text on one line, or { "secret": "VARIABLE" }');
  return z.record(name, value).default({}).superRefine((fields, ctx) => {
    for (const [name, value] of Object.entries(fields)) {
      if (typeof value !== "string" || !CREDENTIAL.test(name)) continue;
      const message = 'A row must not hold a credential. Name it: { "secret": "VARIABLE" }';
      ctx.addIssue({ code: "custom", path: [name], message });
    }
  });
}

/** A placeholder, as in `?key={key}`, is no credential. */
function hasNoCredential(url: string): boolean {
  return [...new URL(url).searchParams]
    .every(([name, value]) => !CREDENTIAL.test(name) || value.startsWith("{"));
}

function namesNoForm(headers: Record<string, unknown>): boolean {
  return !Object.entries(headers).some(([name, value]) =>
    /^content-type$/i.test(name) && /form-(data|urlencoded)/i.test(String(value))
  );
}

const common = {
  name: z.string(),
  description: z.string(),
  access: z.union(
    [z.literal("open"), z.array(z.string())],
    'Needs "open" for every caller, or a list of scopes such as ["notes:write"]',
  ),
  title: z.string().optional(),
  input: objectSchema.default({ type: "object" }),
  output: objectSchema.optional(),
  annotations: z.strictObject({
    readOnlyHint: z.boolean(),
    destructiveHint: z.boolean(),
    idempotentHint: z.boolean(),
    openWorldHint: z.boolean(),
  }).partial().optional(),
  timeoutMs: z.int32().positive().optional(),
};

const request = {
  url: z.string()
    // With `{name}`, `@` or `\` before the path, an argument or a reader could mistake the host.
    .regex(/^https?:\/\/[^\s/?#{}@\\]+([/?][^\s#\\]*)?$/i, {
      error: "Needs an http or https address with a fixed host, and no credentials, spaces or #",
      abort: true,
    })
    .refine(URL.canParse, { error: "Not a valid address", abort: true })
    .refine(
      hasNoCredential,
      'A row must not hold a credential. Move it to query, as { "secret": "VARIABLE" }',
    ),
  headers: fields(z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/), z.string().regex(/^[ -~]*$/))
    .refine(namesNoForm, "A row's body is JSON, so its Content-Type cannot be that of a form"),
  query: fields(z.string(), z.union([z.string(), z.number(), z.boolean()]).transform(String)),
};

const rowSchema = z.discriminatedUnion("kind", [
  z.strictObject({
    kind: z.literal("rest"),
    ...common,
    ...request,
    method: z.string().toUpperCase()
      .pipe(z.enum(["GET", "POST", "PUT", "PATCH", "DELETE"])).default("GET"),
  }),
  z.strictObject({
    kind: z.literal("jsonrpc"),
    ...common,
    ...request,
    method: z.string().min(1),
    params: z.array(z.string()).optional(),
  }),
  z.strictObject({
    kind: z.literal("function"),
    ...common,
    function: z.string(),
    config: z.json().optional(),
  }),
  z.strictObject({ kind: z.literal("mcp"), ...common, upstream: z.string(), tool: z.string() }),
  z.strictObject({
    kind: z.literal("code"),
    ...common,
    code: z.string().min(1),
    language: z.enum(["javascript", "typescript"]).default("javascript"),
  }),
]);

export type Row = z.output<typeof rowSchema>;
export type HttpRow = Extract<Row, { url: string }>;

/** Checks a row's form. Throws one line that names every field at fault. */
export function parseRow(value: unknown): Row {
  const { data, error } = rowSchema.safeParse(value);
  if (data) return data;
  const problems = error.issues.map(({ path, message }) =>
    path.length > 0 ? `${path.join(".")}: ${message}` : message
  );
  throw new SetupError(`${problems.join("; ")}.`);
}
