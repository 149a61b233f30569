import { z } from "zod";
import { tool } from "../../kit/mod.ts";

export const incrementCounter = tool({
  name: "increment-counter",
  description: "Add to the counter that all callers share. Use it to count something; " +
    "to look without changing it, read counter://value instead. Returns the new value.",
  access: ["counter:write"],
  input: z.object({ delta: z.int().min(1).max(1000).default(1).describe("How much to add") }),
  output: z.object({ value: z.number(), delta: z.number(), uri: z.string() }),
  async run({ delta }, ctx) {
    const value = await ctx.store.shared.update<number>("counter", (old = 0) => old + delta);
    ctx.changed("counter://value");
    return { value, delta, uri: "counter://value" };
  },
});
