// What every server in the benchmark offers. Each of them only adapts this to its own API.
import { z } from "zod";

export const port = Number(Deno.env.get("BENCH_PORT") ?? 0);
export const token = Deno.env.get("BENCH_TOKEN");
const count = Number(Deno.env.get("BENCH_TOOLS") ?? 20);

export interface Work {
  name: string;
  description: string;
  input: z.ZodObject;
  output?: z.ZodObject;
  /** Reports progress once before it returns. */
  reports?: boolean;
  /** Asks for a confirmation before it returns. */
  asks?: boolean;
  run(args: Record<string, unknown>): unknown;
}

const adder = (name: string, extras: Partial<Work> = {}): Work => ({
  name,
  description: `Add two numbers for ${name}. Use it for sums, not for products. Returns the sum.`,
  input: z.object({ a: z.number().describe("The first"), b: z.number().describe("The second") }),
  output: z.object({ sum: z.number() }),
  run: ({ a, b }) => ({ sum: Number(a) + Number(b) }),
  ...extras,
});

const special: Work[] = [
  adder("add-async", {
    run: async ({ a, b }) => ({ sum: await Promise.resolve(Number(a) + Number(b)) }),
  }),
  adder("add-progress", { reports: true }),
  adder("add-confirmed", { asks: true }),
  adder("total", {
    input: z.object({ rows: z.array(z.object({ label: z.string(), amount: z.number() })) }),
    // The schema above has checked the rows.
    run: ({ rows }) => ({
      sum: (rows as { amount: number }[]).reduce((n, row) => n + row.amount, 0),
    }),
  }),
  {
    name: "repeat",
    description: "Repeat a text. Returns the text.",
    input: z.object({ text: z.string(), times: z.number() }),
    run: ({ text, times }) => String(text).repeat(Number(times)),
  },
];

export const tools: Work[] = [
  ...special.slice(0, count - 1),
  ...Array.from({ length: Math.max(1, count - special.length) }, (_, i) => adder(`add-${i}`)),
];

export const confirmation = z.object({ confirm: z.boolean() });
export const promptInput = z.object({ name: z.string() });
export const greet = (name: unknown): string => `Hello, ${name}!`;

/** A tool's value as a protocol result, for the peers, which do not do this themselves. */
export function toResult(value: unknown): { content: { type: "text"; text: string }[] } {
  const isText = typeof value === "string";
  const content = [{ type: "text" as const, text: isText ? value : JSON.stringify(value) }];
  return isText ? { content } : Object.assign({ content }, { structuredContent: value });
}

/** Serves a peer, behind the cheapest token check that there could be. */
export function listen(handle: (request: Request) => Response | Promise<Response>): void {
  const expected = `Bearer ${token}`;
  const checked = (request: Request): Response | Promise<Response> =>
    request.headers.get("authorization") === expected
      ? handle(request)
      : new Response(null, { status: 401 });
  Deno.serve({ hostname: "127.0.0.1", port, onListen() {} }, token ? checked : handle);
}
