import { z } from "zod";
import { tool } from "../../kit/mod.ts";

export const guidedPoem = tool({
  name: "guided-poem",
  description:
    "Ask the user for a style, then have the host's model write a poem, as a background " +
    "job. Use it when the user should choose; otherwise use poem instead. Returns the poem.",
  access: "open",
  task: true,
  input: z.object({ topic: z.string().describe("What the poem is about") }),
  async run({ topic }, ctx) {
    const form = await ctx.ask(
      `What kind of poem about ${topic}?`,
      z.object({ style: z.enum(["haiku", "limerick", "sonnet"]).meta({ title: "Style" }) }),
    );
    if (!form) return "The user chose no style, so there is no poem.";
    return await ctx.sample(`Write a ${form.style} about: ${topic}`, { maxTokens: 400 });
  },
});
