/**
 * Runs untrusted JavaScript or TypeScript with no network, files or environment.
 *
 * @module
 */
import { z } from "zod";
import {
  type Context,
  type Enabled,
  service,
  setting,
  SetupError,
  ToolError,
} from "../../kit/mod.ts";
import type { Engine, RunLimits, RunRequest, RunResult } from "./engine.ts";
import { Slots } from "./slots.ts";

export type { RunRequest, RunResult };

export interface SandboxOptions extends Partial<RunLimits> {
  /** It bounds the memory that removing types takes, which `maxMemoryBytes` does not count. */
  maxCodeChars?: number;
  /** Runs at once in one process; one caller gets half. Others wait their turn for a short while. */
  maxRuns?: number;
}

export interface Sandbox {
  /** Whatever the code does, it ends as a result. This rejects if it is refused or cancelled. */
  run(request: RunRequest, ctx: Context): Promise<RunResult>;
  /** What to tell a model about each engine. Exactly one is enabled, so make a tool for each. */
  engines: { enabled: Enabled; description: string }[];
}

const DEFAULTS: Required<SandboxOptions> = {
  timeoutMs: 5000,
  maxMemoryBytes: 64 * 2 ** 20,
  maxOutputChars: 50_000,
  maxValueChars: 4 * 2 ** 20,
  maxCodeChars: 2 ** 18,
  maxRuns: 4,
};

const token = setting({
  env: "DENO_DEPLOY_TOKEN",
  schema: z.string().optional(),
  description: "Runs sandboxed code in Deno Sandbox, not in this process",
  secret: true,
});
const org = setting({
  env: "DENO_DEPLOY_ORG",
  schema: z.string().optional(),
  description: "The organization for Deno Sandbox, if the token is a personal one",
});

const localEngine = service(async () => new (await import("./local/pool.ts")).Pool());
const remoteEngine = service(async ({ use }) =>
  (await import("./remote/deno-sandbox.ts")).denoSandbox({ token: use(token), org: use(org) })
);

/**
 * Makes a sandbox with limits of its own. Nothing is loaded until the first run.
 *
 * @example
 * ```ts ignore
 * const { value } = await sandbox().run({ code: "return input.a + 1", input: { a: 1 } }, ctx);
 * ```
 */
export function sandbox(options: SandboxOptions = {}): Sandbox {
  const { maxCodeChars, maxRuns, ...limits } = checked({ ...DEFAULTS, ...options });
  const slots = new Slots(maxRuns);
  return {
    async run({ code, language, timeoutMs = limits.timeoutMs, input, functions }, ctx) {
      const { caller, signal, use } = ctx;
      if (code.length > maxCodeChars) {
        throw new ToolError(`The code is too long (maxCodeChars is ${maxCodeChars}).`);
      }
      const inputJson = JSON.stringify(input);
      // A script's "#!" line is no part of a function's body.
      code = code.replace(/^\uFEFF?#!/, "//");
      const job = { ...checked({ ...limits, timeoutMs }), code, language, inputJson };
      // A VM has no way to call back.
      const engine = await use<Engine>(use(token) && !functions ? remoteEngine : localEngine);
      return await slots.hold(caller.id, signal, () => engine.run(job, signal, functions));
    },
    engines: [{
      enabled: (use) => !use(token),
      description: "The engine is QuickJS: standard JavaScript with console, timers, " +
        "TextEncoder, TextDecoder, structuredClone, atob and btoa. It has no import, export, " +
        "fetch, URL, Intl, crypto, Deno or Node APIs, and no network, files or environment. " +
        "localeCompare and toLocaleString ignore the locale. " +
        "Recursion is limited to about 1,000 calls.",
    }, {
      enabled: token,
      description: "The engine is Deno, in a fresh VM, with its web APIs. It has no import or " +
        'export statements (use await import("node:...")), no packages, and no network, files ' +
        "or environment.",
    }],
  };
}

function checked<Limits extends SandboxOptions>(limits: Limits): Limits {
  for (const [name, value] of Object.entries(limits)) {
    if (value >= 1 && value < 2 ** 31) continue;
    throw new SetupError(`The sandbox needs a ${name} from 1 to ${2 ** 31 - 1}, not ${value}.`);
  }
  return limits;
}
