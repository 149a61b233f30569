import { z } from "zod";
import { tool } from "../../kit/mod.ts";

export const elicitFormWizard = tool({
  name: "elicit-form-wizard",
  description: "Fill in the user's profile with two forms, and save it. Use it when they want to " +
    "set up a profile, not to read one. Returns what was saved.",
  access: "open",
  async run(_args, ctx) {
    const who = await ctx.ask(
      "Step 1 of 2: who are you?",
      z.object({
        name: z.string().min(1).meta({ title: "Name" }),
        email: z.email().optional().meta({ title: "Email" }),
      }),
    );
    const likes = who && await ctx.ask(
      `Step 2 of 2: what do you prefer, ${who.name}?`,
      z.object({
        theme: z.enum(["light", "dark"]).meta({ title: "Theme" }),
        newsletter: z.boolean().default(false).meta({ title: "Send me the newsletter" }),
      }),
    );
    if (!likes) return "The user stopped. Nothing was saved.";
    const profile = { ...who, ...likes };
    await ctx.step("save", () => ctx.store.set("profile", profile));
    return `Saved ${JSON.stringify(profile)}`;
  },
});
