/**
 * Runs untrusted JavaScript or TypeScript with no network, files or environment.
 *
 * @module
 */
import { type Context, service, SetupError } from "../../kit/mod.ts";
import type { RunLimits, RunRequest, RunResult } from "./engine.ts";
import { Slots } from "./slots.ts";

export type { RunRequest, RunResult };

export interface SandboxOptions extends Partial<RunLimits> {
  /** Runs at once in one process. Others wait their turn for a short while. */
  maxRuns?: number;
}

export interface Sandbox {
  /** Whatever the code does, it ends as a result. This rejects when `ctx.signal` aborts. */
  run(request: RunRequest, ctx: Context): Promise<RunResult>;
}

const DEFAULTS: Required<SandboxOptions> = {
  timeoutMs: 5000,
  maxMemoryBytes: 64 * 2 ** 20,
  maxOutputChars: 50_000,
  maxValueChars: 4 * 2 ** 20,
  maxRuns: 4,
};

const localEngine = service(async () => new (await import("./local/pool.ts")).Pool());

/**
 * Makes a sandbox with limits of its own. Nothing is loaded until the first run.
 *
 * @example
 * ```ts ignore
 * const { value } = await sandbox().run({ code: "return input.a + 1", input: { a: 1 } }, ctx);
 * ```
 */
export function sandbox(options: SandboxOptions = {}): Sandbox {
  const { maxRuns, ...limits } = checked({ ...DEFAULTS, ...options });
  const slots = new Slots(maxRuns);
  return {
    async run({ code, language, timeoutMs = limits.timeoutMs, input, functions }, { signal, use }) {
      const inputJson = JSON.stringify(input);
      const job = { ...checked({ ...limits, timeoutMs }), code, language, inputJson };
      const engine = await use(localEngine);
      return await slots.hold(signal, () => engine.run(job, signal, functions));
    },
  };
}

function checked<Limits extends SandboxOptions>(limits: Limits): Limits {
  for (const [name, value] of Object.entries(limits)) {
    if (value >= 1 && value < 2 ** 31) continue;
    throw new SetupError(`The sandbox needs a ${name} from 1 to ${2 ** 31 - 1}, not ${value}.`);
  }
  return limits;
}
