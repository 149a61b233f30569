import { z } from "zod";
import { prompt } from "../../kit/mod.ts";

export const languageSnippet = prompt({
  name: "language-snippet",
  description: "Write a short snippet in a chosen programming language.",
  access: "open",
  input: z.object({
    language: z.string().describe("The programming language"),
    goal: z.string().describe("What the snippet should do"),
  }),
  complete: { language: ["Go", "Java", "JavaScript", "Python", "Rust", "TypeScript"] },
  run: ({ language, goal }) =>
    `Write a short, idiomatic ${language} snippet that does this: ${goal}`,
});
