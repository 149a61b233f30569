import { z } from "zod";
import { tool } from "../../kit/mod.ts";

export const poem = tool({
  name: "poem",
  description: "Have the host's own model write a short poem. Use it to try out sampling; " +
    "it does not work in a host without that. Returns the poem.",
  access: "open",
  input: z.object({ prompt: z.string().describe("What the poem is about") }),
  run: ({ prompt }, ctx) => ctx.sample(`Write a short poem about: ${prompt}`, { maxTokens: 300 }),
});
