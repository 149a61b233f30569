import { localUser } from "../../kit/features/access.ts";
import { maskKnown } from "../../kit/secrets.ts";
import type { Shell } from "../shell.ts";
import { review, tokensOf } from "./review.ts";

export async function run(_args: string[], shell: Shell): Promise<string> {
  const runtime = await shell.open();
  await runtime.sources.start();
  const view = runtime.registry.view(localUser);
  const { secrets } = shell.config;
  const findings = review(shell.server, view, secrets);
  const errors = findings.filter(({ level }) => level === "error").length;
  if (errors > 0) Deno.exitCode = 1;
  const tools = view.listed("tools");
  const lines = [
    ...findings.map(({ level, subject, text }) => `${level}: ${subject}: ${text}`),
    `${count(tools.length, "tool")}, about ${tokensOf(tools)} tokens in every conversation. ` +
    `${count(errors, "error")}, ${count(findings.length - errors, "warning")}.`,
  ];
  return maskKnown(lines.join("\n"), secrets);
}

function count(n: number, noun: string): string {
  return `${n} ${noun}${n === 1 ? "" : "s"}`;
}
