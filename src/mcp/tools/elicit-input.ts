import { z } from "zod";
import { tool } from "../../kit/mod.ts";

export const elicitInput = tool({
  name: "elicit-input",
  description: "Ask the user for a line of text in a form. Use it when only the user knows the " +
    "answer, but never for a secret. Returns what they wrote.",
  access: "open",
  input: z.object({ purpose: z.string().describe("The question to show") }),
  async run({ purpose }, ctx) {
    const form = await ctx.ask(
      purpose,
      z.object({ answer: z.string().meta({ title: "Your answer" }) }),
    );
    return form ? `The user answered: ${form.answer}` : "The user did not answer.";
  },
});
