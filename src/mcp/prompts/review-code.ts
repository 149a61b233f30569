import { z } from "zod";
import { prompt } from "../../kit/mod.ts";

export const reviewCode = prompt({
  name: "review-code",
  description: "Review a piece of code for bugs and clarity.",
  access: "open",
  input: z.object({ code: z.string().describe("The code to review") }),
  run: ({ code }) => `Review this code. List bugs first, then what is unclear.\n\n${code}`,
});
