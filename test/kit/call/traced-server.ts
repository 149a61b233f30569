import { serve } from "../../../src/app/mod.ts";
import { get } from "node:http";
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
    open("fetch", {
      input: input.extend({ base: z.string() }),
      allowHosts: ["127.0.0.1"],
      async run({ text, base }, ctx) {
        const url = `${base}/${text}?key=${text}`;
        await ctx.fetch(url).then((response) => response.text(), () => {});
        // As `ctx.fetch` does for a public address.
        await new Promise((done) =>
          get(url, (reply) => reply.resume().on("end", done)).on("error", done)
        );
      },
    }),
    open("fail", {
      input,
      run({ text }) {
        throw new ToolError(`No ${text}.`);
      },
    }),
    resource({ uri: "notes://{id}", name: "n", description: "n", access: "open", read: () => "n" }),
  ],
}));
