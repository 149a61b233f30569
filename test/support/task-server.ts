// A server for the tests and scripts that kill processes. What its steps do, it notes in a file.
import { serve } from "../../src/app/mod.ts";
import process from "node:process";
import { setTimeout as delay } from "node:timers/promises";
import { z } from "zod";
import { defineServer, resource, schedule, tool } from "../../src/kit/mod.ts";

const note = (entry) =>
  Deno.writeTextFileSync(Deno.env.get("TRAIL"), `${JSON.stringify(entry)}\n`, { append: true });
const open = (name, input, run, options) =>
  tool({ name, description: name, access: "open", input: z.object(input), run, ...options });
const task = (name, input, run) => open(name, input, run, { task: true });

await serve(defineServer({
  name: "tasks",
  version: "1.0.0",
  features: [
    task("three-steps", { id: z.string(), ms: z.number() }, async ({ id, ms }, ctx) => {
      const values = [];
      for (const step of [0, 1, 2]) {
        const value = await ctx.step("work", async ({ key }) => {
          note({ id, step, event: "began", key });
          await delay(ms);
          return crypto.randomUUID();
        });
        note({ id, step, event: "recorded", value });
        values.push(value);
        if (step === 1) await ctx.sleep(ms);
      }
      return `${id} ${values.join()}`;
    }),
    task(
      "echo-later",
      { text: z.string(), ms: z.number().default(0) },
      async ({ text, ms }, ctx) => {
        if (ms > 0) {
          ctx.progress(0, 1, "Sleeping");
          await ctx.sleep(ms);
        }
        return text;
      },
    ),
    task("count-later", { key: z.string() }, async ({ key }, ctx) => {
      await ctx.sleep(100);
      await ctx.step("save", () => ctx.store.set(key, key, { ttlMs: 90_000 }));
      return await ctx.step("take", async () => (await ctx.store.get(key)) ?? "lost");
    }),
    task("start-time", {}, () => String(performance.timeOrigin + performance.now())),
    // Its step lasts until the file `gate` exists.
    task("gated", { gate: z.string() }, async ({ gate }, ctx) => {
      await ctx.step("first", () => console.log("first step"));
      return await ctx.step("wait", async () => {
        console.log("at the gate");
        while (!await Deno.stat(gate).catch(() => false)) await delay(10);
        await ctx.store.update("writers", (old = []) => [...old, Deno.pid])
          .finally(() => console.log("tried to write"));
        return String(Deno.pid);
      });
    }),
    task("poison", {}, (_, ctx) => ctx.step("die", () => process.kill(Deno.pid, "SIGKILL"))),
    task("interview", {}, async (_, ctx) => {
      const { name } = await ctx.ask("Your name?", z.object({ name: z.string() }));
      return await ctx.sample(`Greet ${name}`);
    }),
    open("echo", { text: z.string() }, ({ text }) => text),
    open("chatter", { text: z.string(), times: z.number() }, async ({ text, times }, ctx) => {
      for (let i = 1; i <= times; i++) {
        ctx.progress(i, times, text);
        await delay(5);
      }
      return text;
    }),
    open(
      "confirm",
      { text: z.string() },
      async ({ text }, ctx) => `${await ctx.confirm(text)} ${text}`,
    ),
    open("count", {}, async (_, ctx) => {
      const count = await ctx.store.update("count", (old = 0) => old + 1);
      ctx.changed("data://count");
      return String(count);
    }),
    open("memory", {}, () => (globalThis.gc?.(), Deno.memoryUsage())),
    open("cpu", {}, () => process.cpuUsage()),
    task("tick", {}, (_, ctx) => ctx.step("note", ({ key }) => note({ key }))),
    schedule({ cron: "* * * * *", tool: "tick", enabled: Deno.env.has("TICK") }),
    resource({
      uri: "data://{key}",
      name: "data",
      description: "data",
      access: "open",
      read: ({ key }, ctx) => ctx.store.get(key).then((value) => JSON.stringify(value ?? null)),
    }),
  ],
}));
