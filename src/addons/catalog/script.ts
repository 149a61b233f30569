import { z } from "zod";
import {
  type Access,
  type Context,
  isObject,
  parseExactly,
  type Service,
  type Tool,
  tool,
  ToolError,
} from "../../kit/mod.ts";
import type { Shelf } from "./shelf.ts";

/** As much of the sandbox add-on as a script needs. */
export interface Sandbox {
  run(
    request: {
      code: string;
      language?: "javascript" | "typescript";
      timeoutMs?: number;
      functions?: Record<string, (...args: unknown[]) => Promise<unknown>>;
    },
    ctx: Context,
  ): Promise<{ stdout: string; stderr: string; exitCode: number; value?: unknown }>;
}

export interface ScriptOptions {
  /** Adds the tool `script`: code that calls several tools and returns only its answer. */
  sandbox?: Sandbox;
  /** Tool calls in one script. The default is 100. */
  maxScriptCalls?: number;
  /** Time for one script, with its calls. The default is 30 s. */
  maxScriptMs?: number;
}

/** A script may have to wait for the sandbox before its own time begins. */
const QUEUE_MS = 15_000;

type Result = Awaited<ReturnType<Context["call"]>>;

/** Code mode. Each call passes the pipeline as the caller, and is journalled. */
export function scriptTool(
  sandbox: Sandbox,
  shelf: Service<Shelf>,
  options: ScriptOptions & { prefix: string; access: Access },
): Tool {
  const { prefix, access, maxScriptCalls = 100, maxScriptMs = 30_000 } = options;
  return tool({
    name: `${prefix}script`,
    description: "Run JavaScript that calls several tools of the catalog and returns only what " +
      "you need. `await call(name, args)` gives a tool's result, parsed if it is JSON, and throws " +
      "if the tool fails. End with `return`. There is no other way out: no network or files. " +
      `Use ${prefix}search and ${prefix}describe first.`,
    access,
    timeoutMs: options.maxScriptMs && maxScriptMs + QUEUE_MS,
    input: z.object({ code: z.string().min(1).describe("The body of an async function") }),
    async run({ code }, ctx) {
      const tools = await ctx.use(shelf);
      const start = await ctx.step("start", () => ({ now: Date.now(), seed: Math.random() }));
      const called: string[] = [];
      const call = async (name: unknown, args: unknown): Promise<unknown> => {
        args ??= {};
        if (typeof name !== "string" || !isObject(args)) {
          throw new ToolError("call takes a tool's name, and an object of arguments.");
        }
        if (called.length >= maxScriptCalls) {
          throw new ToolError(`Too many calls (maxScriptCalls is ${maxScriptCalls}).`);
        }
        called.push(tools.get(name, ctx).name);
        return dataOf(await ctx.call(name, args));
      };
      const { value, stdout, stderr, exitCode } = await sandbox.run({
        code: repeatable(start) + code,
        timeoutMs: maxScriptMs,
        functions: { call },
      }, ctx);
      if (exitCode === 0) {
        if (value === undefined) return stdout || "The script returned nothing.";
        return typeof value === "string" ? value : JSON.stringify(value);
      }
      const effects = called.length > 0 ? `Its calls are not undone: ${called.join(", ")}` : "";
      throw new ToolError(
        ["The script failed.", (stdout + stderr).trim(), effects].join("\n").trim(),
      );
    },
  });
}

/**
 * When a tool asks a question, the script is run again from the top. Were the time or a random
 * number among a call's arguments, it would look like a new call and be made twice. So both are
 * fixed, on one line, which keeps the script's line numbers.
 */
function repeatable({ now, seed }: { now: number; seed: number }): string {
  return `{
    let state = 1 + Math.floor(${seed} * 2147483646);
    Math.random = () => (state = state * 48271 % 2147483647) / 2147483647;
    const Clock = Date;
    Clock.now = () => ${now};
    globalThis.Date = new Proxy(Clock, {
      apply: () => String(new Clock(${now})),
      construct: (_, args, kind) => Reflect.construct(Clock, args.length ? args : [${now}], kind),
    });
  }`.replaceAll("\n", "");
}

/** A result in the form that a script can use best. */
function dataOf({ structuredContent, content }: Result): unknown {
  if (structuredContent !== undefined) return structuredContent;
  const texts = content.flatMap((block) => block.type === "text" ? [block.text] : []);
  if (texts.length < content.length) return content;
  const [first = "", ...notes] = texts;
  try {
    const data = parseExactly(first);
    // Blocks after the first are notes on it, unless they are data too.
    return notes.some((note) => /^\s*[[{]/.test(note))
      ? texts.map((text) => parseExactly(text))
      : data;
  } catch {
    return texts.join("\n");
  }
}
