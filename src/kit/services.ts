import type { Service, ServiceContext, Use } from "./features/service.ts";
import type { Setting } from "./features/setting.ts";
import { type Log, logFailure } from "./log.ts";
import { untilAborted } from "./until-aborted.ts";

const START_GRACE_MS = 2000;

/** The services of one process: each started once, and all stopped in reverse order. */
export class Services implements ServiceContext {
  #started = new Map<Service, Promise<unknown>>();
  #disposers: (() => unknown)[] = [];
  #stopped = false;

  constructor(
    private valueOf: (setting: Setting) => unknown,
    private log: Log,
    fakes: Iterable<readonly [Service, unknown]> = [],
  ) {
    for (const [service, fake] of fakes) this.#started.set(service, Promise.resolve(fake));
  }

  // One function stands for both of `Use`'s overloads.
  use = ((wanted: Setting | Service): unknown => {
    if (wanted.kind === "setting") return this.valueOf(wanted);
    let started = this.#started.get(wanted);
    if (!started) {
      this.#started.set(wanted, started = this.#start(wanted));
      started.catch(() => this.#started.delete(wanted));
    }
    return started;
  }) as Use;

  onStop = (dispose: () => unknown): void => {
    this.#disposers.push(dispose);
  };

  async stop(): Promise<void> {
    this.#stopped = true;
    // One that is still starting has yet to say how it is stopped, and may have spawned a program.
    const starting = Promise.allSettled(this.#started.values());
    await untilAborted(starting, AbortSignal.timeout(START_GRACE_MS)).catch(() => {});
    for (let dispose; (dispose = this.#disposers.pop());) {
      try {
        await dispose();
      } catch (error) {
        logFailure(this.log, "A service failed to stop", error);
      }
    }
  }

  async #start(service: Service): Promise<unknown> {
    if (this.#stopped) throw new Error("The server has stopped, so no service can start.");
    const value = await service.start(this);
    const dispose = Object(value)[Symbol.asyncDispose] ?? Object(value)[Symbol.dispose];
    if (dispose) this.onStop(() => dispose.call(value));
    return value;
  }
}
