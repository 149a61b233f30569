// A server with one tool of its own, that mounts UP_URL under the prefix in PREFIX.
import { z } from "zod";
import { upstream } from "../../../src/addons/upstream/mod.ts";
import { serve } from "../../../src/app/mod.ts";
import { defineServer, setting, tool } from "../../../src/kit/mod.ts";

const url = setting({ env: "UP_URL", schema: z.string().optional(), description: "Upstream" });
const token = setting({ env: "UP_TOKEN", schema: z.string().optional(), description: "Token" });
const own = tool({ name: "own", description: "own", access: "open", run: () => "own" });

await serve(defineServer({
  name: "relay",
  version: "0",
  features: [own, await upstream({ url, token, access: "open", prefix: Deno.env.get("PREFIX") })],
}));
