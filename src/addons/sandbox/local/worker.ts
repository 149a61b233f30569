/** The entry point of a worker thread, which does one run at a time. */
import type { Job, RunResult } from "../engine.ts";
import { type Answer, type HostCall, QuickJsRun } from "./quickjs-run.ts";

export type ToWorker =
  | { job: Job; functionNames: string[]; stopFlag: Int32Array }
  | { answer: Answer }
  | { cancel: true };

export type FromWorker = HostCall | { result: RunResult };

// The project is checked against the main thread's globals, which lack these two.
const port = self as unknown as Pick<MessagePort, "onmessage" | "postMessage">;
let run: QuickJsRun | undefined;

port.onmessage = async ({ data }: MessageEvent<ToWorker>) => {
  if ("answer" in data) return run?.receive(data.answer);
  if ("cancel" in data) return run?.cancel();
  run = new QuickJsRun(data.job, {
    functionNames: data.functionNames,
    isCancelled: () => Atomics.load(data.stopFlag, 0) === 1,
    call: (call) => port.postMessage(call),
    end(result) {
      run = undefined;
      port.postMessage({ result });
    },
  });
  await run.start();
};
