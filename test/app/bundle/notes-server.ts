// The main.ts of a user's project. The test copies it there.
import { serve } from "../../../src/app/mod.ts";
import { z } from "zod";
import { defineServer, setting, tool } from "../../../src/kit/mod.ts";

const declare = (env, schema, more) => setting({ env, schema, description: `The ${env}`, ...more });
const repo = declare("REPO_DIR", z.string().optional(), { folder: true });
const extras = declare("EXTRA_DIRS", z.array(z.string()).default([]), { folder: true });
const drafts = declare("DRAFTS_DIR", z.string().default("drafts"), { folder: "write" });
const key = declare("API_KEY", z.string().default("built-in-key"), { secret: true });
const size = declare("PAGE_SIZE", z.int().default(20));

const open = (name, run, input) => tool({ name, description: name, access: "open", input, run });
const pathInput = z.object({ path: z.string() });

await serve(defineServer({
  name: "notes",
  version: "1.0.0",
  features: [
    open("count", async (_, ctx) => String(await ctx.store.update("n", (old = 0) => old + 1))),
    open("settings", (_, ctx) => JSON.stringify([repo, extras, drafts, key, size].map(ctx.use))),
    open("read", ({ path }) => Deno.readTextFile(path), pathInput),
    open("write", ({ path }) => Deno.writeTextFile(path, "x").then(() => "written"), pathInput),
    open("git-log", async (_, ctx) => {
      const git = new Deno.Command("git", { args: ["log", "--format=%s"], cwd: ctx.use(repo) });
      return new TextDecoder().decode((await git.output()).stdout).trim();
    }),
  ],
}));
