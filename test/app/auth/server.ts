import { serve } from "../../../src/app/mod.ts";
import { setTimeout as delay } from "node:timers/promises";
import { z } from "zod";
import { defineServer, prompt, resource, tool } from "../../../src/kit/mod.ts";

const define = (name, access, options) => tool({ name, description: name, access, ...options });
const who = (_, { caller }) => JSON.stringify(caller);
const notes = ["notes"];

/** Waits in the store, not in a worker, until `release` is called. */
async function held(ctx, everyMs) {
  while (!await ctx.step("look", () => ctx.store.shared.get("released"))) await ctx.sleep(everyMs);
}

const vendorKeys = {
  "key-ada": { id: "ada", scopes: ["notes", "*"], claims: { plan: "pro" } },
  "key-root": { id: "local", everyScope: true },
  "key-old": { id: "old", expiresAt: 1 },
  "key-nameless": { scopes: notes },
};

const hooks = {
  vendor: {
    verifyToken(token) {
      console.log("asked the vendor");
      if (token === "key-outage") throw new Error(`The vendor is down, so ${token} is unchecked`);
      return vendorKeys[token];
    },
    refreshCaller: ({ id }) => id === "hook:ada" ? { scopes: ["notes", "fresh"] } : undefined,
    routes(app, { identify }) {
      app.get("/me", async (c) => {
        const caller = await identify(c);
        return caller instanceof Response ? caller : c.text(caller.id);
      });
    },
  },
  groups: {
    mapClaims: ({ groups = [] }) =>
      groups.length === 0 ? undefined : { scopes: groups, everyScope: groups.includes("root") },
  },
};

await serve(
  defineServer({
    name: "guarded",
    version: "1.0.0",
    features: [
      define("whoami", "open", { run: who }),
      define("by-proxy", "open", {
        run: async (_, ctx) => (await ctx.call("classified")).content[0].text,
      }),
      define("release", "open", { run: (_, ctx) => ctx.store.shared.set("released", true) }),
      define("hold", "open", {
        async run(_, ctx) {
          console.log("holding");
          while (!await ctx.store.shared.get("released")) {
            await delay(50, null, { signal: ctx.signal });
          }
          return "released";
        },
      }),
      define("classified", notes, { run: () => "the plans" }),
      define("classified-admin", ["admin"], { run: () => "the admin's plans" }),
      define("classified-long", notes, { run: () => "x".repeat(70_000) }),
      define("classified-ask", notes, {
        run: async (_, ctx) => await ctx.confirm("Shred the plans?") ? "shredded" : "kept",
      }),
      define("classified-job", notes, {
        task: true,
        run: async (
          _,
          ctx,
        ) => (await held(ctx, Deno.env.has("FIXTURE_SLOW") ? 600_000 : 100), who(_, ctx)),
      }),
      resource({
        uri: "classified://plans",
        name: "classified",
        description: "classified",
        access: notes,
        read: () => "the plans",
      }),
      resource({
        uri: "classified://plan/{id}",
        name: "classified-plan",
        description: "classified",
        access: notes,
        read: () => "the plans",
      }),
      prompt({
        name: "classified",
        description: "classified",
        access: notes,
        input: z.object({ which: z.enum(["the plans"]).optional() }),
        run: () => "the plans",
      }),
    ],
  }),
  hooks[Deno.env.get("FIXTURE_HOOKS")],
);
