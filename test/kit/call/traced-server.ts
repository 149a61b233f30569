import { serve } from "../../../src/app/mod.ts";
import { z } from "zod";
import { defineServer, resource, tool, ToolError } from "../../../src/kit/mod.ts";

const open = (name, options) => tool({ name, description: name, access: "open", ...options });
const input = z.object({ text: z.string() });

await serve(defineServer({
  name: "traced",
  version: "1.0.0",
  features: [
    open("inner", { input, run: (_, ctx) => String(ctx.meta.traceparent) }),
    open("outer", { input, run: async (args, ctx) => (await ctx.call("inner", args), "done") }),
    open("job", { task: true, run: async (_, ctx) => (await ctx.sleep(20), "done") }),
    open("fail", {
      input,
      run({ text }) {
        throw new ToolError(`No ${text}.`);
      },
    }),
    resource({ uri: "notes://{id}", name: "n", description: "n", access: "open", read: () => "n" }),
  ],
}));
