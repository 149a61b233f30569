import { z } from "zod";
import { audio, embedded, image, ToolError } from "../../src/kit/mod.ts";
import { openPrompt, openResource, openTool } from "../support/features.ts";

// The suite checks types and shapes, so each file's signature stands for the file.
const PNG = new Uint8Array([0x89, 0x50, 0x4e, 0x47, 0x0d, 0x0a, 0x1a, 0x0a]);
const WAV = new TextEncoder().encode("RIFF\0\0\0\0WAVE");
const picture = image(PNG, "image/png");

async function inThreeParts(ctx, report) {
  for (const part of [0, 1, 2]) {
    report(part);
    await ctx.sleep(50);
  }
  return "Done.";
}

const everyKeyword = {
  $schema: "https://json-schema.org/draft/2020-12/schema",
  type: "object",
  $defs: {
    address: {
      $anchor: "addressDef",
      type: "object",
      properties: { street: { type: "string" }, city: { type: "string" } },
    },
  },
  properties: {
    name: { type: "string" },
    address: { $ref: "#/$defs/address" },
    contactMethod: { type: "string", enum: ["phone", "email"] },
    phone: { type: "string" },
    email: { type: "string" },
  },
  allOf: [{ anyOf: [{ required: ["phone"] }, { required: ["email"] }] }],
  if: { properties: { contactMethod: { const: "phone" } }, required: ["contactMethod"] },
  then: { required: ["phone"] },
  else: { required: ["email"] },
  additionalProperties: false,
};

export const contentFeatures = [
  openTool("test_simple_text", () => "This is a simple text response for testing."),
  openTool("test_image_content", () => picture),
  openTool("test_audio_content", () => audio(WAV, "audio/wav")),
  openTool("test_embedded_resource", () => embedded("test://embedded-resource", "Embedded.")),
  openTool(
    "test_multiple_content_types",
    () => ["Several:", picture, embedded("test://mixed", "{}", "application/json")],
  ),
  ...["test_tool_with_logging", "test_logging_tool"].map((name) =>
    openTool(name, (_, ctx) => inThreeParts(ctx, (part) => ctx.log("info", `Part ${part}`)))
  ),
  openTool(
    "test_tool_with_progress",
    (_, ctx) => inThreeParts(ctx, (part) => ctx.progress(part * 50, 100)),
  ),
  openTool("test_error_handling", () => {
    throw new ToolError("This tool always fails.");
  }),
  openTool("test_trigger_tool_change", (_, ctx) => ctx.changed("tools")),
  openTool("test_trigger_prompt_change", (_, ctx) => ctx.changed("prompts")),
  openTool("json_schema_2020_12_tool", (args) => args, { input: everyKeyword }),
  openTool("test_custom_headers", ({ region }) => region, {
    input: z.object({ region: z.string().meta({ "x-mcp-header": "Region" }) }),
  }),

  openResource("test://static-text", () => "This is the content of the static text resource."),
  openResource("test://static-binary", () => PNG, { mimeType: "image/png" }),
  openResource("test://template/{id}/data", ({ id }) => ({ id })),
  openResource("test://watched-resource", () => "Watched."),

  openPrompt("test_simple_prompt", () => "This is a simple prompt for testing."),
  openPrompt("test_prompt_with_arguments", ({ arg1, arg2 }) => `arg1='${arg1}', arg2='${arg2}'`, {
    input: z.object({ arg1: z.string(), arg2: z.string() }),
    complete: { arg1: ["paris", "park", "test"] },
  }),
  openPrompt(
    "test_prompt_with_embedded_resource",
    ({ resourceUri }) => [embedded(resourceUri, "Embedded."), "Read it."],
    {
      input: z.object({ resourceUri: z.string() }),
    },
  ),
  openPrompt("test_prompt_with_image", () => [picture, "Describe it."]),
];
