import { setTimeout as delay } from "node:timers/promises";
import { InFlight } from "./call/in-flight.ts";
import type { Trace } from "./call/trace.ts";
import type { Caller } from "./features/access.ts";
import type { Server } from "./features/server.ts";
import type { Service } from "./features/service.ts";
import type { Setting } from "./features/setting.ts";
import type { Limits } from "./limits.ts";
import type { Log } from "./log.ts";
import { Quota } from "./quota.ts";
import { Registry } from "./registry.ts";
import type { Run } from "./runs/run.ts";
import { Runs } from "./runs/runs.ts";
import { Services } from "./services.ts";
import { Sources } from "./sources.ts";
import type { Database } from "./store/database.ts";
import { Feed } from "./store/feed.ts";
import { Store } from "./store/store.ts";
import { Subscriptions } from "./subscriptions.ts";
import { Worker } from "./tasks/worker.ts";

/** What the kit needs from the program around it: the app shell, or a test. */
export interface Environment {
  limits: Limits;
  log: Log;
  /** The value of a setting. Throws if it is missing or wrong. */
  setting(setting: Setting): unknown;
  /** Values to keep out of every message. */
  secrets: ReadonlySet<string>;
  /** The address of the page on which a run's questions can be answered. */
  link(run: Run): Promise<string>;
  /** A task's owner with the scopes that they have now, or `undefined` if they are shut out. */
  refresh?(caller: Caller): Promise<Caller | undefined>;
  /** Wraps every call, if telemetry is on. */
  trace?: Trace;
  /** Where built pages are, unless they are in the `static/` beside `src/`. */
  staticDir?: string;
  /** Stand-ins, for tests. */
  services?: Iterable<readonly [Service, unknown]>;
  fetch?: (...args: Parameters<typeof fetch>) => Response | Promise<Response>;
}

/** All that the calls of one process share, whichever transport brings them. */
export class Runtime {
  registry: Registry = new Registry([]);
  readonly limits: Limits;
  readonly log: Log;
  readonly stopping: AbortSignal;
  readonly inFlight: InFlight = new InFlight();
  readonly services: Services;
  readonly sources: Sources;
  readonly quota: Quota;
  readonly runs: Runs;
  readonly subscriptions: Subscriptions;
  readonly worker: Worker;
  #stop = new AbortController();

  private constructor(
    readonly server: Server,
    readonly env: Environment,
    readonly store: Store,
    readonly feed: Feed,
  ) {
    this.limits = env.limits;
    this.log = env.log;
    this.stopping = this.#stop.signal;
    this.services = new Services(env.setting, env.log, env.services);
    this.sources = new Sources(this);
    this.quota = new Quota(store, env.limits);
    this.runs = new Runs(this);
    this.subscriptions = new Subscriptions(this);
    this.worker = new Worker(this);
  }

  /** Opens the store and no more, which is enough for a command that runs no feature. */
  static async open(server: Server, database: Database, env: Environment): Promise<Runtime> {
    const store = await Store.open(database, env.limits);
    return new Runtime(server, env, store, await Feed.open(store, env.log));
  }

  /** Builds the registry, and starts the sources and the task worker. */
  async start(): Promise<void> {
    await this.sources.start();
    this.worker.start();
  }

  /** Takes no new work, gives what is running time to finish, and then ends it. */
  async drain(): Promise<void> {
    this.#stop.abort();
    const until = Date.now() + this.limits.maxDrainMs;
    const isBusy = (): boolean => this.inFlight.size > 0 || this.worker.isBusy;
    while (isBusy() && Date.now() < until) await delay(10);
    this.inFlight.interruptAll();
    await this.worker.idle();
  }

  /** Drains, and stops the services. The database is left for its opener to close. */
  async stop(): Promise<void> {
    await this.drain();
    await this.services.stop();
    await this.feed.close();
  }
}
