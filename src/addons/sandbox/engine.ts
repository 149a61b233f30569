export interface RunRequest {
  /** The body of an async function, so `await` and `return` work at the top level. */
  code: string;
  /** JavaScript, unless this says otherwise. Types are removed, not checked. */
  language?: "javascript" | "typescript";
  /** Wall-clock time, with the time spent in `functions`. */
  timeoutMs?: number;
  /** JSON, which the code reads as the global `input`. */
  input?: unknown;
  /**
   * Async globals that call back to the host, with JSON both ways. The code can catch a `ToolError`
   * or an `RpcError`. Any other error ends the run and is thrown to whoever started it.
   */
  functions?: Record<string, (...args: unknown[]) => Promise<unknown>>;
}

export interface RunResult {
  stdout: string;
  /** It ends with the uncaught error, or with the limit that stopped the run. */
  stderr: string;
  /** 0, or 1 for an error. At a limit: 124 for time, 137 for memory, 153 for output. */
  exitCode: number;
  executionTimeMs: number;
  /** What a top-level `return` gave, as JSON. */
  value?: unknown;
}

export interface RunLimits {
  timeoutMs: number;
  maxMemoryBytes: number;
  /** Of `stdout` and `stderr` together. */
  maxOutputChars: number;
  /** Of the returned value, and of the arguments of one call to the host, as JSON. */
  maxValueChars: number;
}

/** A request as plain data, ready to cross to another thread or machine. */
export interface Job extends RunLimits, Pick<RunRequest, "code" | "language"> {
  inputJson?: string;
}

/** Somewhere to run code. `run` rejects once `signal` has aborted and the run has let go. */
export interface Engine {
  run(job: Job, signal: AbortSignal, functions?: RunRequest["functions"]): Promise<RunResult>;
}
