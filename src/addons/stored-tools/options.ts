import type { Context, FeatureOptions, RawResult, Setting, SourceContext } from "../../kit/mod.ts";

export type Args = Record<string, unknown>;

/** Returns what a tool's `run` does. `config` is the row's field of that name. */
export type StoredFunction = (args: Args, ctx: Context, config: unknown) => unknown;

export interface UpstreamLink {
  call(tool: string, args: Args, ctx: Context): Promise<RawResult>;
}

export interface Sandbox {
  run(
    request: {
      code: string;
      language?: "javascript" | "typescript";
      timeoutMs?: number;
      input?: unknown;
    },
    ctx: Context,
  ): Promise<{ stdout: string; stderr: string; exitCode: number; value?: unknown }>;
}

/** All that a row can reach. */
export interface StoredToolsOptions {
  /** The settings that a row may name, by their variables. */
  secrets?: readonly Setting<string | undefined>[];
  /** Private hosts that `rest` and `jsonrpc` rows may reach. */
  allowHosts?: FeatureOptions["allowHosts"];
  /** For `function` rows, by name. */
  functions?: Record<string, StoredFunction>;
  /** For `mcp` rows, by name: what `upstream()` returns. */
  upstreams?: Record<string, { open(ctx: SourceContext): UpstreamLink }>;
  /** For `code` rows: what `sandbox()` returns. */
  sandbox?: Sandbox;
  /** The most rows. 10,000 by default. */
  maxRows?: number;
}
