import { type Caller, ownerKey } from "../features/access.ts";
import { cleanJson } from "../features/result-text.ts";
import type { JsonObject } from "../json.ts";
import * as questions from "../runs/asking.ts";
import { Replay } from "../runs/replay.ts";
import { maskSecrets } from "../secrets.ts";
import { space, type WriteGuard } from "../store/space.ts";
import { type Abilities, LOG_LEVELS, notification, sendProgress } from "./client.ts";
import type { Context } from "./context.ts";
import type { Pass } from "./pipeline.ts";

/**
 * The `ctx` of one pass. Every member is a getter, so a handler pays only for what it uses, and
 * can still destructure.
 */
export class CallContext implements Context {
  #pass: Pass;
  #madeReplay?: Replay;
  #store?: Context["store"];

  constructor(pass: Pass) {
    this.#pass = pass;
  }

  get caller(): Caller {
    return this.#pass.call.client.caller;
  }

  get can(): Abilities {
    return this.#pass.call.client.can;
  }

  get meta(): JsonObject {
    const { meta, client } = this.#pass.call;
    return meta ?? client.meta ?? {};
  }

  get signal(): AbortSignal {
    return this.#pass.signal;
  }

  get use(): Context["use"] {
    return this.#pass.runtime.services.use;
  }

  get store(): Context["store"] {
    const { store } = this.#pass.runtime;
    const guard: WriteGuard = () => this.#replay.beginWrite();
    return this.#store ??= {
      ...space(store, `data/${ownerKey(this.caller)}/`, guard),
      shared: space(store, "data/shared/", guard),
    };
  }

  get fetch(): Context["fetch"] {
    return async (input, init) => {
      // A reply that the handler leaves unread must not hold its connection past the call.
      const { runtime, handler, ended: signal } = this.#pass;
      const method = init?.method ?? (input instanceof Request ? input.method : "GET");
      if (!/^(GET|HEAD|OPTIONS)$/i.test(method)) this.#replay.beginWrite();
      if (runtime.env.fetch) return await runtime.env.fetch(input, init);
      const allowHosts = (handler.allowHosts ?? []).flatMap((host) =>
        typeof host === "string" ? host : this.use(host) ?? []
      );
      const { guardedFetch } = await import("../fetch/guarded-fetch.ts");
      return await guardedFetch(input, init, { allowHosts, signal, limits: runtime.limits });
    };
  }

  get log(): Context["log"] {
    return (level, data, logger) => {
      const { logLevel, channel } = this.#pass.call.client;
      if (!logLevel || this.#pass.outcome) return;
      if (LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(logLevel)) return;
      // JSON would have an error as `{}`.
      if (data instanceof Error) data = maskSecrets(String(data), this.#pass.runtime.env.secrets);
      data = JSON.parse(cleanJson(data));
      channel.send(notification("notifications/message", { level, logger, data }));
    };
  }

  get progress(): Context["progress"] {
    return (progress, total, message) => {
      const { outcome, call: { client, journal } } = this.#pass;
      // JSON would make `null` of an endless number, and clients refuse that.
      if (outcome || !Number.isFinite(progress)) return;
      if (!Number.isFinite(total)) total = undefined;
      if (journal?.isTask) journal.lease?.report({ progress, total, message });
      else sendProgress(client, { progress, total, message });
    };
  }

  get changed(): Context["changed"] {
    return (subject) => this.#pass.runtime.subscriptions.changed(subject);
  }

  get list(): Context["list"] {
    return (name) => this.#pass.runtime.registry.view(this.caller).all(name);
  }

  get step(): Context["step"] {
    return (name, act, options) => this.#replay.step(name, act, options);
  }

  get sleep(): Context["sleep"] {
    return (ms) => this.#replay.sleep(ms);
  }

  get background(): Context["background"] {
    return () => this.#replay.background();
  }

  get call(): Context["call"] {
    return (name, args = {}) => this.#replay.call(name, args);
  }

  get confirm(): Context["confirm"] {
    return (message) => questions.confirm(this.#replay, message);
  }

  get ask(): Context["ask"] {
    return (message, form, options) => questions.ask(this.#replay, message, form, options);
  }

  // For `visit` and `sample`, one function stands for both overloads.
  get visit(): Context["visit"] {
    return questions.visit.bind(undefined, this.#replay) as Context["visit"];
  }

  get sample(): Context["sample"] {
    return questions.sample.bind(undefined, this.#replay) as Context["sample"];
  }

  get roots(): Context["roots"] {
    return (options) => questions.roots(this.#replay, options);
  }

  get #replay(): Replay {
    return this.#madeReplay ??= new Replay(this.#pass);
  }
}
