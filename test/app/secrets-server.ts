import { z } from "zod";
import { serve } from "../../src/app/mod.ts";
import { defineServer, setting, ToolError } from "../../src/kit/mod.ts";
import { openTool } from "../support/features.ts";

const secret = (env, schema) => setting({ env, schema, description: env, secret: true });
const keys = secret("KEYS", z.array(z.string()));
const account = secret("ACCOUNT", z.object({ key: z.string() }));
const padded = secret("PADDED", z.string().trim());
const quote = ({ use }) => `Refused: ${use(keys)[1]} ${use(account).key} ${use(padded)}`;
const raise = (error) => {
  throw error;
};

const features = [
  openTool("tell", (_, ctx) => raise(new ToolError(quote(ctx)))),
  openTool("crash", (_, ctx) => void setTimeout(() => raise(new Error(quote(ctx))), 50)),
];
await serve(defineServer({ name: "secrets", version: "0", features }));
