// The tests run without type checks, so types.test.ts checks this file.
import { z } from "zod";
import { tool } from "../../../src/kit/mod.ts";
import { connect } from "../../../src/kit/testing.ts";

const common = { name: "it", description: "It", access: "open" } as const;
const input = z.object({ n: z.number() });
const output = z.object({ status: z.enum(["ok", "bad"]) });

tool({ ...common, input, run: ({ n }) => n + 1 });
tool({ ...common, input, run: ({ n }) => n > 1 });
tool({ ...common, output, run: () => ({ status: "ok" }) });
tool({
  ...common,
  input,
  output: z.object({ rows: z.array(output), done: z.literal(true), at: z.tuple([z.literal(1)]) }),
  async run({ n }, ctx) {
    await ctx.sleep(n);
    return { rows: [n].map((one) => ({ status: one ? "ok" : "bad" })), done: true, at: [1] };
  },
});

// @ts-expect-error: the enum has no such value.
tool({ ...common, output, run: () => ({ status: "fine" }) });
// @ts-expect-error: a field is missing.
tool({ ...common, output, run: () => ({}) });
// @ts-expect-error: with an output, text will not do.
tool({ ...common, output, run: () => "" });

await connect([], { fetch: (url) => Response.json({ url: String(url) }) });
await connect([], { fetch });
