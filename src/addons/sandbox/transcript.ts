import type { RunLimits, RunResult } from "./engine.ts";

export type Stream = "stdout" | "stderr";

/** What one run has printed and how it ended, in the same words on every engine. */
export class Transcript {
  /** Set by the first ending. Whatever the code does after that is ignored. */
  result?: RunResult;
  #text = { stdout: "", stderr: "" };
  #started = performance.now();

  constructor(private limits: RunLimits) {}

  get msLeft(): number {
    return this.limits.timeoutMs - (performance.now() - this.#started);
  }

  write(stream: Stream, text: string): void {
    if (this.result) return;
    const { maxOutputChars } = this.limits;
    const room = maxOutputChars - this.#text.stdout.length - this.#text.stderr.length;
    this.#text[stream] += text.slice(0, room).toWellFormed();
    if (text.length <= room) return;
    this.#stop(153, `the output passed its limit of ${maxOutputChars} characters`);
  }

  /** Ends the run as a program that came to its end, with the JSON of its value. */
  exit(exitCode: number, json?: string): void {
    const { maxValueChars } = this.limits;
    if (json && json.length > maxValueChars) {
      this.#stop(153, `the returned value passed its limit of ${maxValueChars} characters`);
    } else this.#end(exitCode, "", json ? { value: JSON.parse(json) } : {});
  }

  fail(message: string): void {
    this.#end(1, message.slice(0, 4000).toWellFormed());
  }

  outOfTime(): void {
    this.#stop(124, `the time limit of ${this.limits.timeoutMs} ms was reached`);
  }

  outOfMemory(): void {
    const mebibytes = Math.round(this.limits.maxMemoryBytes / 2 ** 20);
    this.#stop(137, `the memory limit of ${mebibytes} MiB was reached`);
  }

  #stop(exitCode: number, reason: string): void {
    this.#end(exitCode, `Stopped: ${reason}.`);
  }

  #end(exitCode: number, lastLine: string, rest: Pick<RunResult, "value"> = {}): void {
    if (this.result) return;
    let { stdout, stderr } = this.#text;
    if (lastLine) stderr += `${stderr && !stderr.endsWith("\n") ? "\n" : ""}${lastLine}\n`;
    const executionTimeMs = Math.round(performance.now() - this.#started);
    this.result = { stdout, stderr, exitCode, executionTimeMs, ...rest };
  }
}
