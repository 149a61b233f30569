import { z } from "zod";
import { storedTools } from "../../../src/addons/stored-tools/mod.ts";
import { serve } from "../../../src/app/mod.ts";
import { defineServer, setting, tool } from "../../../src/kit/mod.ts";

const key = setting({
  env: "API_KEY",
  schema: z.string().optional(),
  description: "Key",
  secret: true,
});
const own = tool({ name: "own", description: "own", access: "open", run: () => "own" });
const stored = storedTools({
  secrets: [key],
  allowHosts: ["127.0.0.1", "localhost"],
  functions: { say: (_args, _ctx, config) => config },
});

await serve(defineServer({ name: "stored", version: "0", features: [own, stored] }));
