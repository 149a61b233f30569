import { z } from "zod";
import { sandbox } from "../../addons/sandbox/mod.ts";
import { tool } from "../../kit/mod.ts";

const box = sandbox();

export const executeCode = box.engines.map(({ enabled, description }) =>
  tool({
    name: "execute-code",
    description:
      "Run JavaScript or TypeScript in a sandbox. Use it to compute or transform data, " +
      "not to reach anything outside. Print with console.log; top-level await and return work. " +
      `Nothing is kept between runs. ${description}`,
    enabled,
    access: ["code:execute"],
    annotations: { readOnlyHint: true, openWorldHint: false },
    input: z.object({
      code: z.string().describe("The program"),
      language: z.enum(["typescript", "javascript"]).default("typescript").describe("Its language"),
      timeoutMs: z.number().int().min(1).max(30_000).default(5000).describe("Its time limit"),
    }),
    output: z.object({
      stdout: z.string(),
      stderr: z.string(),
      exitCode: z.number().describe("0 on success. Otherwise, stderr ends with the cause."),
      executionTimeMs: z.number(),
      value: z.unknown().optional().describe("What a top-level return gave"),
    }),
    run: (request, ctx) => box.run(request, ctx),
  })
);
