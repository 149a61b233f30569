import { join } from "node:path";
import { declaredSettings } from "../kit/features/setting.ts";
import type { Server } from "../kit/features/server.ts";
import { Runtime } from "../kit/runtime.ts";
import type { Gate } from "./auth/gate.ts";
import { openDatabase } from "./database.ts";
import type { Hooks } from "./hooks.ts";
import { Links } from "./http/links.ts";
import { StderrLog } from "./log.ts";
import { hasTelemetry } from "./platform.ts";
import { folderNeeds, requirePermissions } from "./permissions.ts";
import type { Config } from "./settings/config.ts";
import { flags } from "./settings/flags.ts";

/** What serving and the commands both stand on. The store is opened only when it is asked for. */
export class Shell {
  readonly log: StderrLog;
  readonly links: Links = new Links(this);
  #runtime?: Promise<Runtime>;
  #gate?: Promise<Gate>;

  constructor(readonly server: Server, readonly config: Config, readonly hooks: Hooks) {
    // A command's questions and output would be lost among the lines for its calls.
    const isQuiet = config.rest.length > 0 && !config.isGiven(flags.logLevel);
    this.log = new StderrLog(isQuiet ? "warning" : config.get(flags.logLevel), config.secrets);
  }

  /** The runtime with its store open, and no feature running. */
  open(): Promise<Runtime> {
    const { server, config, log } = this;
    const { limits, secrets } = config;
    return this.#runtime ??= openDatabase(config).then(async (database) =>
      Runtime.open(server, database, {
        limits,
        log,
        secrets,
        setting: (setting) => config.get(setting),
        staticDir: join(config.root, "static"),
        link: (run) => this.links.to(run),
        trace: hasTelemetry() ? (await import("../kit/call/trace.ts")).tracing(server) : undefined,
        refresh: async (owner) => await (await import("./auth/refresh.ts")).refresh(this, owner),
      })
    );
  }

  /** Decides who is calling over HTTP. */
  gate(): Promise<Gate> {
    return this.#gate ??= import("./auth/gate.ts").then(({ Gate }) => Gate.open(this));
  }

  /** Throws unless every setting of the author's has a good value, and its folder is in reach. */
  checkSettings(): void {
    for (const setting of declaredSettings.values()) this.config.get(setting);
    requirePermissions(folderNeeds((setting) => this.config.get(setting)));
  }

  /** Drains calls, stops the services, closes the store and flushes the log. */
  async close(): Promise<void> {
    const runtime = await this.#runtime?.catch(() => undefined);
    await runtime?.stop();
    await runtime?.store.database.close();
    await this.log.flush();
  }
}
