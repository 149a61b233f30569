import { serve } from "../../src/app/mod.ts";
import { type Context, defineServer, prompt, resource, tool } from "../../src/kit/mod.ts";
import { greet, promptInput, tools, type Work } from "./workload.ts";

function handler(
  { run, reports, asks }: Work,
): (args: Record<string, unknown>, ctx: Context) => unknown {
  if (asks) return async (args, ctx) => await ctx.confirm("Add them?") && run(args);
  return reports ? (args, ctx) => (ctx.progress(1, 2), run(args)) : run;
}

const common = { description: "A greeting.", access: "open" } as const;

await serve(defineServer({
  name: "bench",
  version: "1.0.0",
  features: [
    tools.map((work) => tool({ ...work, access: "open", run: Object(handler(work)) })),
    resource({
      ...common,
      name: "greeting",
      uri: "greetings://{name}",
      read: ({ name }) => greet(name),
    }),
    prompt({ ...common, name: "greet", input: promptInput, run: ({ name }) => greet(name) }),
  ],
}));
