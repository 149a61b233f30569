import { createContext, Script } from "node:vm";
import { type JSValueHandle, QuickJS } from "quickjs-wasi";
import encodingBytes from "quickjs-wasi/encoding.so" with { type: "bytes" };
import engineBytes from "quickjs-wasi/quickjs.wasm" with { type: "bytes" };
import cloneBytes from "quickjs-wasi/structured-clone.so" with { type: "bytes" };
import { transform } from "sucrase";
import type { Job, RunResult } from "../engine.ts";
import { Transcript } from "../transcript.ts";
import globalsSource from "./guest/globals.js" with { type: "text" };
import inspectSource from "./guest/inspect.js" with { type: "text" };

export interface HostCall {
  id: number;
  name: string;
  /** The array of arguments. */
  json: string;
}

/** What wakes the guest: a host function's value or error, or neither for a timer. */
export interface Answer {
  id: number;
  json?: string;
  error?: string;
}

export interface Host {
  functionNames: string[];
  isCancelled(): boolean;
  call(call: HostCall): void;
  end(result: RunResult): void;
}

/** These two hold here too, since the code can tamper with all that is inside the guest. */
const MAX_TIMERS = 10_000;
const MAX_CALLS = 32;

const wasm = new WebAssembly.Module(engineBytes);
const extensions = [
  { name: "encoding", wasm: new WebAssembly.Module(encodingBytes) },
  { name: "structured-clone", wasm: new WebAssembly.Module(cloneBytes) },
];
const watchdog = { script: new Script("act()"), context: createContext({}) };

/** One run, in a WebAssembly instance of its own. That is dropped whole, so no handle is freed. */
export class QuickJsRun {
  #transcript: Transcript;
  #deadline: ReturnType<typeof setTimeout>;
  #timers = new Map<number, ReturnType<typeof setTimeout>>();
  #calls = new Set<number>();
  /** The reasons of the rejected promises that nothing has handled. */
  #unhandled = new Map<number, JSValueHandle>();
  #returned?: { json?: string };
  #ended = false;
  #vm!: QuickJS;
  #guest!: JSValueHandle;

  constructor(private job: Job, private host: Host) {
    this.#transcript = new Transcript(job);
    this.#deadline = setTimeout(() => {
      this.#transcript.outOfTime();
      this.#endIfOver();
    }, job.timeoutMs);
  }

  async start(): Promise<void> {
    const vm = this.#vm = await QuickJS.create({
      wasm,
      extensions,
      memoryLimit: this.job.maxMemoryBytes,
      // Any more, and the thread's own stack can run out first, which names no line.
      maxStackSize: 320 * 1024,
      timezoneOffset: 0,
      interruptHandler: () => this.#mustStop(),
      onUnhandledRejection: (promise, reason, isHandled) => {
        if (isHandled) {
          this.#unhandled.get(promise.identity)?.dispose();
          this.#unhandled.delete(promise.identity);
        } else this.#unhandled.set(promise.identity, reason.dup());
      },
    });
    this.#enter(() => {
      const { code, language, inputJson } = this.job;
      const setup = { inputJson, functionNames: this.host.functionNames, maxCalls: MAX_CALLS };
      const install = vm.evalCode(globalsSource, "globals");
      const inspect = vm.evalCode(inspectSource, "inspect");
      const args = [this.#hostFunctions(), inspect, vm.hostToHandle(setup)];
      this.#guest = vm.callFunction(install, vm.undefined, ...args);
      const body = language === "typescript"
        ? transform(code, { transforms: ["typescript"], disableESTransforms: true }).code
        : code;
      // On the code's first line, so that every line keeps its number.
      this.#callGuest("start", vm.evalCode(`(async () => {"use strict"; ${body}\n})`, "code"));
    });
  }

  receive(answer: Answer): void {
    this.#calls.delete(answer.id);
    this.#timers.delete(answer.id);
    this.#enter(() => {
      this.#vm.withScope(() => void this.#callGuest("receive", this.#vm.hostToHandle(answer)));
    });
  }

  cancel(): void {
    this.#transcript.fail("Cancelled.");
    this.#endIfOver();
  }

  /** Runs the guest until it has nothing left to do now. */
  #enter(act: () => void): void {
    const transcript = this.#transcript;
    watchdog.context.act = () => {
      act();
      this.#vm.executePendingJobs();
      const [reason] = this.#unhandled.values();
      if (reason) this.#callGuest("fail", reason);
    };
    try {
      // QuickJS polls `#mustStop` between instructions. This also stops it inside a long built-in.
      const timeout = Math.max(1, Math.ceil(transcript.msLeft));
      if (!this.#mustStop()) watchdog.script.runInContext(watchdog.context, { timeout });
    } catch (error) {
      this.#failWith(Object(error));
    }
    watchdog.context.act = undefined;
    if (this.#timers.size + this.#calls.size === 0) {
      if (this.#returned) transcript.exit(0, this.#returned.json);
      else transcript.fail("Error: The code awaits a promise that nothing can settle.");
    }
    this.#endIfOver();
  }

  #endIfOver(): void {
    const { result } = this.#transcript;
    if (!result || this.#ended) return;
    this.#ended = true;
    for (const timer of [this.#deadline, ...this.#timers.values()]) clearTimeout(timer);
    this.host.end(result);
  }

  #mustStop(): boolean {
    if (this.host.isCancelled()) this.#transcript.fail("Cancelled.");
    // QuickJS counts the bytes in use. This bounds the gaps between them too.
    const heapBytes = this.#vm?.getLinearMemorySize() ?? 0;
    if (heapBytes > 2 * this.job.maxMemoryBytes + 2 ** 24) this.#transcript.outOfMemory();
    return this.#transcript.result !== undefined;
  }

  #failWith({ code, name, message, stack, loc }: Record<string, unknown>): void {
    if (code === "ERR_SCRIPT_EXECUTION_TIMEOUT") return this.#transcript.outOfTime();
    if (/\bout of memory$/.test(String(message))) return this.#transcript.outOfMemory();
    // Sucrase gives a syntax error's place in `loc`, and QuickJS in the stack.
    const line = Object(loc).line ?? /\bcode:(\d+)/.exec(String(stack))?.[1];
    const text = String(message).replace(/ \(\d+:\d+\)$/, "");
    const lastLine = this.job.code.split("\n").length;
    this.#transcript.fail(
      line > lastLine
        ? `SyntaxError: the brackets do not match\n    at code:${lastLine}`
        : `${name}: ${text}${line ? `\n    at code:${line}` : ""}`,
    );
  }

  #callGuest(name: string, argument: JSValueHandle): void {
    this.#vm.callFunction(this.#guest.getProp(name), this.#vm.undefined, argument);
  }

  /** All that the guest can reach. Only strings and numbers cross. */
  #hostFunctions(): JSValueHandle {
    const vm = this.#vm;
    const transcript = this.#transcript;
    const { maxValueChars } = this.job;
    const functions: Record<string, (...args: string[]) => void> = {
      stdout: (text) => transcript.write("stdout", text),
      stderr: (text) => transcript.write("stderr", text),
      fail: (text) => transcript.fail(text),
      done: (json) => this.#returned = { json },
      setTimer: (id, ms) => {
        if (this.#timers.size >= MAX_TIMERS) throw new RangeError(`Over ${MAX_TIMERS} timers.`);
        const delay = Math.min(Number(ms) || 0, this.job.timeoutMs);
        this.#timers.set(Number(id), setTimeout(() => this.receive({ id: Number(id) }), delay));
      },
      clearTimer: (id) => {
        clearTimeout(this.#timers.get(Number(id)));
        this.#timers.delete(Number(id));
      },
      call: (id, name, json) => {
        if (json.length > maxValueChars) {
          throw new RangeError(`The arguments pass their limit of ${maxValueChars} characters.`);
        }
        if (this.#calls.size >= MAX_CALLS) throw new RangeError(`Over ${MAX_CALLS} calls at once.`);
        this.#calls.add(Number(id));
        this.host.call({ id: Number(id), name, json });
      },
    };
    const host = vm.newObject();
    for (const [name, act] of Object.entries(functions)) {
      const handle = vm.newFunction(name, (...args) => {
        const texts = args.map(String);
        // The library's word for a string that there was no memory to copy.
        const isLost = (text: string, i: number): boolean =>
          text === "<null>" && args[i].length !== text.length;
        if (texts.some(isLost)) transcript.outOfMemory();
        if (!transcript.result) act(...texts);
        return vm.undefined;
      });
      host.setProp(name, handle);
    }
    return host;
  }
}
