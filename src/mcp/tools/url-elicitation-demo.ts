import { z } from "zod";
import { tool } from "../../kit/mod.ts";

export const urlElicitationDemo = tool({
  name: "url-elicitation-demo",
  description: "Have the user enter a made-up secret in their browser, out of your sight. Use it " +
    "to try out private input, not for ordinary questions. Returns only the secret's length.",
  access: "open",
  input: z.object({ label: z.string().describe("What the secret is for") }),
  async run({ label }, ctx) {
    const form = await ctx.visit(
      `Enter a made-up secret for ${label}.`,
      z.object({ secret: z.string().min(1).meta({ title: "Secret", format: "password" }) }),
    );
    return form ? `Got ${form.secret.length} characters for ${label}.` : "The user declined.";
  },
});
