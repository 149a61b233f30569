import { z } from "zod";
import { openPrompt, openTool } from "../support/features.ts";

const formOf = (name, type = "string") => ({
  type: "object",
  properties: { [name]: { type } },
  required: [name],
});
export const askName = (ctx, key = "user_name") =>
  ctx.ask("What is your name?", formOf("name"), { key });
const sample = (ctx, text, key) =>
  ctx.sample({ messages: [{ role: "user", content: { type: "text", text } }], maxTokens: 100 }, {
    key,
  });
const report = (answer) => answer ? `Answered: ${JSON.stringify(answer)}` : "Not answered.";
const titled = (...values) => values.map((value) => ({ const: value, title: `The ${value}` }));

const withDefaults = z.object({
  name: z.string().default("John Doe"),
  age: z.int().default(30),
  score: z.number().default(95.5),
  status: z.enum(["active", "inactive", "pending"]).default("active"),
  verified: z.boolean().default(true),
});

const options = ["option1", "option2", "option3"];
const withEnums = {
  type: "object",
  properties: {
    untitledSingle: { type: "string", enum: options },
    titledSingle: { type: "string", oneOf: titled("value1", "value2", "value3") },
    legacyEnum: {
      type: "string",
      enum: ["opt1", "opt2", "opt3"],
      enumNames: ["One", "Two", "Three"],
    },
    untitledMulti: { type: "array", items: { type: "string", enum: options } },
    titledMulti: { type: "array", items: { anyOf: titled("value1", "value2", "value3") } },
  },
};

const rounds = {
  elicitation: async (_, ctx) => `Hello, ${(await askName(ctx))?.name}!`,
  sampling: async (_, ctx) =>
    report(await sample(ctx, "What is the capital of France?", "capital_question")),
  list_roots: async (_, ctx) => report(await ctx.roots({ key: "client_roots" })),
  // The handler is reached with the answer only if the kit has accepted the state.
  request_state: async (_, ctx) =>
    `state-ok ${
      report(await ctx.ask("Please confirm", formOf("ok", "boolean"), { key: "confirm" }))
    }`,
  tampered_state: async (_, ctx) => report(await askName(ctx)),
  multiple_inputs: async (_, ctx) =>
    report(
      await Promise.all([
        askName(ctx),
        sample(ctx, "Generate a greeting", "greeting"),
        ctx.roots({ key: "client_roots" }),
      ]),
    ),
  multi_round: async (_, ctx) =>
    report([
      await askName(ctx, "step1"),
      await ctx.ask("Your colour?", formOf("color"), { key: "step2" }),
    ]),
  capabilities: async (_, ctx) =>
    report(
      await Promise.all([
        ctx.can.form && askName(ctx),
        ctx.can.sampling && ctx.sample("Say hello"),
      ]),
    ),
};

export const questionFeatures = [
  openTool(
    "test_sampling",
    async ({ prompt }, ctx) => `LLM response: ${await ctx.sample(prompt)}`,
    {
      input: z.object({ prompt: z.string() }),
    },
  ),
  openTool("test_missing_capability", (_, ctx) => ctx.sample("Say hello")),
  openTool(
    "test_elicitation",
    async ({ message }, ctx) =>
      report(await ctx.ask(message, z.object({ username: z.string(), email: z.string() }))),
    {
      input: z.object({ message: z.string() }),
    },
  ),
  openTool("test_streaming_elicitation", async (_, ctx) => report(await askName(ctx))),
  openTool(
    "test_elicitation_sep1034_defaults",
    async (_, ctx) => report(await ctx.ask("Check these", withDefaults)),
  ),
  openTool(
    "test_elicitation_sep1330_enums",
    async (_, ctx) => report(await ctx.ask("Choose", withEnums)),
  ),
  Object.entries(rounds).map(([name, run]) => openTool(`test_input_required_result_${name}`, run)),
  openPrompt(
    "test_input_required_result_prompt",
    async (_, ctx) =>
      report(await ctx.ask("What context?", formOf("context"), { key: "user_context" })),
  ),
];
