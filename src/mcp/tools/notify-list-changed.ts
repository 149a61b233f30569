import { z } from "zod";
import { tool } from "../../kit/mod.ts";

export const notifyListChanged = tool({
  name: "notify-list-changed",
  description: "Tell every client to fetch a list again. Use it to try out change notices; " +
    "it does not change the list. Returns a confirmation.",
  access: ["lists:notify"],
  input: z.object({ target: z.enum(["tools", "prompts", "resources"]).describe("Which list") }),
  run({ target }, ctx) {
    ctx.changed(target);
    return `Told clients that the list of ${target} changed.`;
  },
});
