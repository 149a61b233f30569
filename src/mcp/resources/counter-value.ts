import { resource } from "../../kit/mod.ts";

export const counterValue = resource({
  uri: "counter://value",
  name: "counter-value",
  description: "The shared counter, as JSON. Subscribe to hear when it changes.",
  access: "open",
  mimeType: "application/json",
  read: async (_params, ctx) => ({ value: await ctx.store.shared.get<number>("counter") ?? 0 }),
});
