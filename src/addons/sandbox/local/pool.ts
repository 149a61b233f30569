import { RpcError, ToolError } from "../../../kit/mod.ts";
import type { Engine, Job, RunRequest, RunResult } from "../engine.ts";
import type { Answer, HostCall } from "./quickjs-run.ts";
import type { FromWorker, ToWorker } from "./worker.ts";

/** `deno pack` turns these files into JavaScript, and rewrites only the names in imports. */
const WORKER = import.meta.url.endsWith(".ts") ? "./worker.ts" : "./worker.js";
const IDLE_MS = 60_000;

/** The local engine: a worker thread for each run in progress, kept warm for the next. */
export class Pool implements Engine, Disposable {
  /** Each with the timer that retires it. */
  #idle = new Map<Worker, ReturnType<typeof setTimeout>>();
  #closed = new AbortController();

  async run(
    job: Job,
    signal: AbortSignal,
    functions: RunRequest["functions"] = {},
  ): Promise<RunResult> {
    const worker = this.#take();
    const failed = new AbortController();
    const stop = AbortSignal.any([signal, failed.signal, this.#closed.signal]);
    // A busy worker reads no messages, and `terminate` does not stop it. It does see this flag.
    const stopFlag = new Int32Array(new SharedArrayBuffer(4));
    const ended = Promise.withResolvers<RunResult>();
    let running = true;
    const send = (message: ToWorker): void => {
      if (running) worker.postMessage(message);
    };
    const cancel = (): void => {
      Atomics.store(stopFlag, 0, 1);
      send({ cancel: true });
    };
    worker.onmessage = ({ data }: MessageEvent<FromWorker>) => {
      if ("result" in data) return ended.resolve(data.result);
      if (stop.aborted) return;
      answer(data, functions).then((answer) => send({ answer }), (error) => failed.abort(error));
    };
    worker.onerror = (event) => {
      event.preventDefault();
      ended.reject(new Error(`The sandbox's worker failed: ${event.message}`));
    };
    send({ job, functionNames: Object.keys(functions), stopFlag });
    stop.addEventListener("abort", cancel);
    const result = await ended.promise.finally(() => {
      running = false;
      stop.removeEventListener("abort", cancel);
    });
    this.#idle.set(worker, setTimeout(() => this.#retire(worker), IDLE_MS));
    if (this.#closed.signal.aborted) this.#retire(worker);
    stop.throwIfAborted();
    return result;
  }

  [Symbol.dispose](): void {
    this.#closed.abort();
    for (const worker of this.#idle.keys()) this.#retire(worker);
  }

  #take(): Worker {
    // The latest, so that those which a burst left behind come to be retired.
    const worker = [...this.#idle.keys()].at(-1);
    if (!worker) return new Worker(new URL(WORKER, import.meta.url), { type: "module" });
    clearTimeout(this.#idle.get(worker));
    this.#idle.delete(worker);
    return worker;
  }

  #retire(worker: Worker): void {
    clearTimeout(this.#idle.get(worker));
    this.#idle.delete(worker);
    worker.terminate();
  }
}

async function answer(
  { id, name, json }: HostCall,
  functions: NonNullable<RunRequest["functions"]>,
): Promise<Answer> {
  try {
    return { id, json: JSON.stringify(await functions[name](...JSON.parse(json))) };
  } catch (error) {
    if (error instanceof ToolError || error instanceof RpcError) {
      return { id, error: error.message };
    }
    throw error;
  }
}
