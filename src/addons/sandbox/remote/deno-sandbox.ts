import { Sandbox } from "@deno/sandbox";
import { z } from "zod";
import type { Engine, Job, RunResult } from "../engine.ts";
import transcriptSource from "../transcript.ts" with { type: "text" };
import supervisorSource from "./supervisor.js" with { type: "text" };

/** For the VM to start and the result to come back, on top of the run's own time. */
const GRACE_MS = 15_000;

const runResult = z.object({
  stdout: z.string(),
  stderr: z.string(),
  exitCode: z.number(),
  executionTimeMs: z.number(),
  value: z.unknown().optional(),
});

/** The remote engine: a Deno Sandbox VM for each run. */
export function denoSandbox(account: { token?: string; org?: string }): Engine {
  return {
    async run(job, signal) {
      // The service destroys a "session" VM when its socket closes, even if this process dies.
      const created = Sandbox.create({ ...account, allowNet: [], timeout: "session" });
      const gaveUp = Promise.withResolvers<never>();
      const cancel = (): void => gaveUp.reject(signal.reason);
      const late = (): void => gaveUp.reject(new Error("Deno Sandbox did not answer in time."));
      const timer = setTimeout(late, job.timeoutMs + GRACE_MS);
      signal.addEventListener("abort", cancel);
      try {
        return await Promise.race([created.then((vm) => runIn(vm, job)), gaveUp.promise]);
      } finally {
        clearTimeout(timer);
        signal.removeEventListener("abort", cancel);
        // Not awaited, as the VM may still be starting. This fails only if there is none to release.
        created.then((vm) => vm.close()).catch(() => {});
      }
    },
  };
}

// The result comes back as a file, not over the client's streams. Those have no flow control, and
// the client keeps one table of stream ids for all VMs, so two runs' output could be mixed up.
async function runIn(vm: Sandbox, job: Job): Promise<RunResult> {
  await vm.fs.mkdir("run/remote", { recursive: true });
  await Promise.all([
    vm.fs.writeTextFile("run/transcript.ts", transcriptSource),
    vm.fs.writeTextFile("run/remote/supervisor.js", supervisorSource),
    vm.fs.writeTextFile("run/remote/job.json", JSON.stringify(job)),
  ]);
  const args = ["run", "--allow-all", "--no-config", "run/remote/supervisor.js"];
  const supervisor = await vm.spawn("deno", { args, stdout: "null", stderr: "null" });
  const { code } = await supervisor.status;
  if (code !== 0) throw new Error(`The supervisor in Deno Sandbox exited with code ${code}.`);
  return runResult.parse(JSON.parse(await vm.fs.readTextFile("run/remote/result.json")));
}
