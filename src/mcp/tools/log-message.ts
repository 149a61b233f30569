import { z } from "zod";
import { tool } from "../../kit/mod.ts";

export const logMessage = tool({
  name: "log-message",
  description: "Send a log message to this client. Use it to try out log levels, " +
    "not to store anything. Returns a confirmation.",
  access: "open",
  input: z.object({
    message: z.string().describe("The text to log"),
    level: z.enum(["debug", "info", "warning", "error"]).default("info").describe(
      "How serious it is",
    ),
  }),
  run({ message, level }, ctx) {
    ctx.log(level, message);
    return `Logged at ${level}.`;
  },
});
