import { setTimeout as delay } from "node:timers/promises";
import { messageOf, SetupError } from "../kit/errors.ts";
import { logFailure } from "../kit/log.ts";
import { Dispatcher } from "../kit/protocol/dispatcher.ts";
import type { Runtime } from "../kit/runtime.ts";
import { registerCron } from "./cron.ts";
import type { HttpListener } from "./http/listener.ts";
import { allFlags } from "./settings/config.ts";
import { flags } from "./settings/flags.ts";
import type { Shell } from "./shell.ts";
import { Stdio } from "./stdio.ts";

/** How long a host that has launched us gets to speak before we open a port. */
const HOST_MS = 200;
/** How long shutdown may take beyond the drain. */
const CLOSE_MS = 5000;

/** Starts the transports, and arranges for the process to stop cleanly. */
export async function startServing(shell: Shell): Promise<void> {
  const { config, log } = shell;
  for (const flag of Object.values(flags)) config.get<unknown>(flag);
  shell.checkSettings();
  const [noHttp, noStdio] = [config.get(flags.noHttp), config.get(flags.noStdio)];
  if (noHttp && noStdio) throw new SetupError("With --no-http and --no-stdio, nothing is served.");

  const started = Promise.withResolvers<Runtime>();
  registerCron(shell.server, started.promise);
  // One handler's forgotten `await` must not end everyone's calls.
  addEventListener("unhandledrejection", (event) => {
    event.preventDefault();
    logFailure(log, "A promise was rejected, and nothing was waiting for it", event.reason);
  });
  // Left to Deno, the error would be printed with its secrets, and the last of the log be lost.
  // There is no drain: a task that does this must count as having killed its worker.
  addEventListener("error", (event) => {
    event.preventDefault();
    logFailure(log, "An error was thrown outside any call, so the server stops", event.error);
    log.flush().then(() => Deno.exit(1));
  });
  const runtime = await shell.open();
  await runtime.start();
  started.resolve(runtime);

  const dispatcher = new Dispatcher(runtime);
  const stdio = noStdio ? undefined : new Stdio(dispatcher);
  let http: HttpListener | undefined;
  const listen = async (): Promise<void> => {
    const { HttpListener } = await import("./http/listener.ts");
    if (!runtime.stopping.aborted) http = await HttpListener.open(shell, dispatcher);
  };

  let isStopping = false;
  const stop = async (): Promise<void> => {
    if (isStopping) return;
    isStopping = true;
    setTimeout(() => Deno.exit(1), runtime.limits.maxDrainMs + CLOSE_MS);
    await runtime.drain();
    for (let waited = 0; stdio?.isBusy && waited < 500; waited += 5) await delay(5);
    await http?.close();
    await shell.close();
    Deno.exit();
  };
  Deno.addSignalListener("SIGINT", stop);
  Deno.addSignalListener(Deno.build.os === "windows" ? "SIGBREAK" : "SIGTERM", stop);
  stdio?.gone.then(stop);

  if (noHttp) return void stdio?.spoken.then((spoken) => spoken ? undefined : stop());
  const isHttpWanted = allFlags().some((flag) => flag.http && config.isGiven(flag));
  if (!stdio || isHttpWanted || Deno.stdin.isTerminal()) return await listen();

  // We may be a host's child, and a host's child leaves no port open and minds none being taken.
  if (await Promise.race([stdio.spoken, delay(HOST_MS)])) return;
  try {
    await listen();
    stdio.spoken.then((spoken) => spoken ? http?.close() : undefined);
  } catch (error) {
    const warning = setTimeout(
      () => log.event("warning", `${messageOf(error)} Serving stdio.`),
      50,
    );
    if (await stdio.spoken) return;
    clearTimeout(warning);
    throw error;
  }
}
