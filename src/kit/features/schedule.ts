import { SetupError } from "../errors.ts";
import { fingerprint } from "../ids.ts";
import { type JsonObject, preview } from "../json.ts";
import type { Enabled } from "./handler.ts";
import type { Tool } from "./tool.ts";

export interface ScheduleOptions {
  /** Five fields, in UTC, as in a crontab: Monday is 1, and Sunday is 0 or 7. */
  cron: string;
  /** A tool of this server, or its name. */
  tool: Tool | string;
  args?: JsonObject;
  enabled?: Enabled;
}

export interface Schedule {
  readonly kind: "schedule";
  readonly name: string;
  readonly cron: string;
  readonly tool: string;
  readonly args: JsonObject;
  readonly enabled?: Enabled;
}

/**
 * Starts one task at each tick, however many instances run.
 *
 * @example
 * ```ts
 * const nightly = schedule({ cron: "0 3 * * *", tool: "prune-notes", args: { days: 30 } });
 * ```
 */
export function schedule({ cron, tool, args = {}, enabled }: ScheduleOptions): Schedule {
  if (!/^\S+( \S+){4}$/.test(cron)) {
    throw new SetupError(`The schedule ${preview(cron)} needs five fields, as in "0 3 * * *".`);
  }
  const toolName = typeof tool === "string" ? tool : tool.name;
  // `Deno.cron` takes names of up to 64 characters.
  const name = `${toolName.slice(0, 50)}-${fingerprint([cron, toolName, args]).slice(0, 8)}`;
  return { kind: "schedule", name, cron, tool: toolName, args, enabled };
}
