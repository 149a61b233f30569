import { dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { SetupError } from "../../kit/errors.ts";
import { declaredSettings } from "../../kit/features/setting.ts";
import { type Limits, limitsWith } from "../../kit/limits.ts";
import { textsIn } from "../../kit/secrets.ts";
import { requirePermissions } from "../permissions.ts";
import { platformSettings } from "../platform.ts";
import { projectRoot } from "../project.ts";
import { readEnvFile } from "./env-file.ts";
import { type Flag, flagName, flags, limitFlags } from "./flags.ts";
import { isSwitch, parseValue } from "./value.ts";

/** The text that was given for a setting, and where. */
export interface Given {
  texts: string[];
  source: string;
  /** The folder that a relative path starts from. */
  base?: string;
}

/** The shell's settings, then the author's, then the limits. */
export function allFlags(): Flag[] {
  return [...Object.values(flags), ...declaredSettings.values(), ...limitFlags.values()];
}

/** The value of every setting. A flag beats the environment, which beats `.env`. */
export class Config {
  readonly root: string = projectRoot();
  /** What is left of the command line without the settings: a command, and its own arguments. */
  readonly rest: string[];
  /** The text of every secret setting, and of each part of one that has been read. */
  readonly secrets: Set<string> = new Set();
  readonly envFile: string;
  #fromFlags = new Map<string, string[]>();
  #fromFile: Map<string, string>;
  #fromPlatform: Record<string, string | undefined>;
  #values = new Map<Flag, unknown>();

  constructor(args: string[]) {
    requirePermissions([{ name: "env" }]);
    const named = Deno.env.get("MCP_ENV_FILE");
    this.envFile = isSet(named) ? resolve(named) : join(this.root, ".env");
    this.#fromFile = readEnvFile(this.envFile, isSet(named));
    this.#fromPlatform = platformSettings();
    this.rest = this.#takeFlags(args);
    for (const flag of allFlags()) {
      if (flag.secret) this.given(flag)?.texts.forEach((text) => this.secrets.add(text));
    }
  }

  /** Throws a `SetupError` if the value is wrong, or is required and missing. */
  get<T>(flag: Flag<T>): T {
    if (!this.#values.has(flag)) {
      const { texts = [], source = "", base = "." } = this.given(flag) ?? {};
      let value: unknown = parseValue(flag, texts, source);
      if (flag.secret && texts.length > 0) textsIn(value).forEach((text) => this.secrets.add(text));
      if (flag.path || flag.folder) {
        const absolute = (path: unknown): unknown =>
          typeof path === "string"
            ? resolve(texts.length > 0 ? base : this.root, expandHome(path))
            : path;
        value = Array.isArray(value) ? value.map(absolute) : absolute(value);
      }
      this.#values.set(flag, value);
    }
    // It was parsed by this very flag's schema.
    return this.#values.get(flag) as T;
  }

  isGiven(flag: Flag): boolean {
    return this.given(flag) !== undefined;
  }

  get namesInFile(): string[] {
    return [...this.#fromFile.keys()];
  }

  get limits(): Limits {
    return limitsWith(Object.fromEntries([...limitFlags].map(([name, f]) => [name, this.get(f)])));
  }

  given(flag: Flag): Given | undefined {
    const texts = this.#fromFlags.get(flag.env)?.filter(isSet);
    if (texts?.length) return { texts, source: "the command line" };
    const variable = Deno.env.get(flag.env);
    if (isSet(variable)) return { texts: [variable], source: "the environment" };
    const line = this.#fromFile.get(flag.env);
    if (isSet(line)) return { texts: [line], source: this.envFile, base: dirname(this.envFile) };
    const preset = this.#fromPlatform[flag.env];
    if (isSet(preset)) return { texts: [preset], source: "Deno Deploy" };
  }

  #takeFlags(args: string[]): string[] {
    const byName = new Map<string, Flag>();
    for (const flag of allFlags()) {
      const name = flagName(flag);
      if (byName.has(name)) {
        throw new SetupError(`Two settings would be --${name}. Rename ${flag.env}.`);
      }
      byName.set(name, flag);
    }
    if (args.length === 0) return [];
    const options = Object.fromEntries([...byName].map(([name, flag]) => {
      const type = isSwitch(flag) ? "boolean" as const : "string" as const;
      return [name, flag.short ? { type, short: flag.short } : { type }];
    }));
    // `deno task start -- --port 1` passes the "--" on.
    if (args[0] === "--") args = args.slice(1);
    const taken = new Set<number>();
    for (const token of parseArgs({ args, options, strict: false, tokens: true }).tokens) {
      const flag = token.kind === "option" && byName.get(token.name);
      if (!flag) continue;
      const needsValue = options[token.name].type === "string";
      const hasValue = token.inlineValue || token.value?.startsWith("--") === false;
      if (needsValue && !hasValue) throw new SetupError(`${token.rawName} needs a value.`);
      const earlier = this.#fromFlags.get(flag.env) ?? [];
      this.#fromFlags.set(flag.env, [...earlier, token.value ?? "true"]);
      taken.add(token.index);
      if (token.inlineValue === false) taken.add(token.index + 1);
    }
    return args.filter((_, index) => !taken.has(index));
  }
}

/** No shell stands between the server and `.env` or a host's configuration. */
function expandHome(path: string): string {
  const home = Deno.env.get("HOME") ?? Deno.env.get("USERPROFILE");
  return path.replace(/^~(?=$|[/\\])/, (tilde) => home ?? tilde);
}

/** A Desktop bundle passes an optional setting that was left empty as its own placeholder. */
function isSet(text: string | undefined): text is string {
  return text !== undefined && text.trim() !== "" && !/^\$\{user_config\.\w+\}$/.test(text);
}
