import { serve } from "../../src/app/mod.ts";
import process from "node:process";
import { setTimeout as delay } from "node:timers/promises";
import { z } from "zod";
import { defineServer, prompt, resource, service, setting, tool } from "../../src/kit/mod.ts";

const secret = setting({
  env: "FIXTURE_SECRET",
  schema: z.string().optional(),
  description: "A secret",
  secret: true,
});
const pool = service(({ onStop }) => {
  onStop(() => console.log("pool closed"));
  return "pool";
});

const open = (name, options) => tool({ name, description: name, access: "open", ...options });
const count = (ctx, key) => ctx.store.shared.update(key, (old = 0) => old + 1);

await serve(defineServer({
  name: "fixture",
  version: "1.0.0",
  features: [
    open("echo", { input: z.object({ text: z.string() }), run: ({ text }) => text }),
    open("whoami", { run: (_, ctx) => ctx.caller.id }),
    open("scoped", { access: ["admin"], run: () => "secret plans" }),
    open("count", {
      async run(_, ctx) {
        const value = await count(ctx, "count");
        ctx.changed("counts://count");
        return String(value);
      },
    }),
    open("throw", {
      run(_, ctx) {
        throw new Error(`connect postgres://app:hunter2@db with ${ctx.use(secret)}`);
      },
    }),
    open("print", {
      async run(_, ctx) {
        console.log("noise from console");
        await Deno.stdout.write(new TextEncoder().encode("noise from Deno\n"));
        process.stdout.write("noise from process\n");
        return await ctx.use(pool);
      },
    }),
    open("wait", {
      input: z.object({ ms: z.number() }),
      async run({ ms }, ctx) {
        console.log("waiting");
        ctx.signal.addEventListener(
          "abort",
          () => console.log(`aborted: ${ctx.signal.reason.name}`),
        );
        await delay(ms, null, { signal: ctx.signal });
        return "waited";
      },
    }),
    open("chatter", {
      input: z.object({
        times: z.number(),
        size: z.number().default(1),
        ms: z.number().default(5),
      }),
      async run({ times, size, ms }, ctx) {
        for (let i = 1; i <= times; i++) {
          ctx.progress(i, times, "x".repeat(size));
          ctx.log(i % 2 ? "debug" : "error", i);
          await delay(ms);
        }
        return "done";
      },
    }),
    open("two-questions", {
      output: z.object({ name: z.string().optional(), before: z.number(), acted: z.number() }),
      async run(_, ctx) {
        const before = await ctx.step("before", () => count(ctx, "before"));
        const form = await ctx.ask(
          "Your name?",
          z.object({ name: z.string().min(2).meta({ title: "Name" }) }),
        );
        if (!form || !await ctx.confirm(`Greet ${form.name}?`)) return { before, acted: 0 };
        return { name: form.name, before, acted: await ctx.step("act", () => count(ctx, "acted")) };
      },
    }),
    open("confirm", {
      input: z.object({ what: z.string().default("Go?") }),
      run: async ({ what }, ctx) =>
        await ctx.confirm(what)
          ? `acted ${await ctx.step("act", () => count(ctx, "acted"))}`
          : "no",
    }),
    open("visit", {
      run: async (_, ctx) =>
        (await ctx.visit("Your key?", z.object({ key: z.string() })))?.key ?? "no",
    }),
    open("job", {
      task: true,
      input: z.object({ sleepMs: z.number().default(0), holdMs: z.number().default(0) }),
      async run({ sleepMs, holdMs }, ctx) {
        const first = await ctx.step("first", () => count(ctx, "first"));
        ctx.progress(1, 2, "half way");
        await ctx.sleep(sleepMs);
        await ctx.step("hold", () => (console.log("holding"), delay(holdMs)));
        return `job ${first}`;
      },
    }),
    resource({
      uri: "counts://{key}",
      name: "counts",
      description: "counts",
      access: "open",
      read: async ({ key }, ctx) => String(await ctx.store.shared.get(key) ?? 0),
    }),
    prompt({
      name: "greet",
      description: "greet",
      access: "open",
      input: z.object({ name: z.string() }),
      run: ({ name }) => `Greet ${name}`,
    }),
  ],
}));
