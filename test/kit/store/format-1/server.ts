// The server that wrote the store in this folder. Its names are in that store, so keep them.
import { serve } from "../../../../src/app/mod.ts";
import { defineServer, resource, tool } from "../../../../src/kit/mod.ts";

const common = { description: "A feature", access: ["notes"] };

await serve(defineServer({
  name: "format-1",
  version: "1.0.0",
  features: [
    tool({
      ...common,
      name: "count",
      async run(_, ctx) {
        const count = await ctx.store.update("count", (old = 0) => old + 1);
        ctx.changed("counts://mine");
        return String(count);
      },
    }),
    tool({
      ...common,
      name: "nap",
      task: true,
      async run(_, ctx) {
        // Long enough to be stored in parts.
        const { at, text } = await ctx.step(
          "begin",
          () => ({ at: new Date(), text: "z".repeat(70_000) }),
        );
        await ctx.sleep(3_600_000);
        return `asleep since ${at.getUTCFullYear()} with ${text.length} characters`;
      },
    }),
    resource({ ...common, name: "count", uri: "counts://mine", read: () => "a count" }),
  ],
}));
