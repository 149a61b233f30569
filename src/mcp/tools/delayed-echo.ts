import { z } from "zod";
import { tool } from "../../kit/mod.ts";

export const delayedEcho = tool({
  name: "delayed-echo",
  description: "Repeat a text after a delay, as a background job that survives restarts. Use it " +
    "to try out long jobs, not when you need the text now. Returns the text.",
  access: "open",
  task: true,
  input: z.object({
    text: z.string().describe("The text to repeat"),
    delayMs: z.int().min(0).max(3_600_000).default(1000).describe("The delay in milliseconds"),
  }),
  async run({ text, delayMs }, ctx) {
    ctx.progress(0, 1, "Waiting");
    await ctx.sleep(delayMs);
    return text;
  },
});
