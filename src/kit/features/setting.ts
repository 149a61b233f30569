import type { z } from "zod";
import { SetupError } from "../errors.ts";

export interface SettingOptions<T> {
  /** The variable's name. The flag follows from it: `API_KEY` is also `--api-key`. */
  env: string;
  /** Required, unless it is optional or has a default. */
  schema: z.ZodType<T>;
  description: string;
  /** Keeps the value out of the log and of error messages. */
  secret?: boolean;
  /** The value is a folder that the server reads (`true`), or reads and writes. */
  folder?: true | "write";
}

export interface Setting<T = unknown> extends SettingOptions<T> {
  readonly kind: "setting";
}

/**
 * Every setting that has been declared, by variable. This is the kit's only module-level list: it
 * lets one declaration reach `--help`, `.env.example` and the start-up check.
 */
export const declaredSettings: Map<string, Setting> = new Map();

/**
 * Declares a value that whoever runs the server supplies. Read it with `ctx.use`.
 *
 * @example
 * ```ts
 * const apiKey = setting({ env: "API_KEY", schema: z.string(), description: "Key", secret: true });
 * ```
 */
export function setting<T>(options: SettingOptions<T>): Setting<T> {
  if (!/^[A-Z][A-Z0-9_]*$/.test(options.env)) {
    throw new SetupError(`The setting "${options.env}" needs a name in the form API_KEY.`);
  }
  const declared = { ...options, kind: "setting" as const };
  declaredSettings.set(options.env, declared);
  return declared;
}

export function isSetting<T>(value: unknown): value is Setting<T> {
  return Object(value).kind === "setting";
}
