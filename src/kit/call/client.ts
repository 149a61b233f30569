import type { Caller } from "../features/access.ts";
import type { JsonObject } from "../json.ts";

export type Era = "2025" | "2026";

export const TASKS_EXTENSION = "io.modelcontextprotocol/tasks";
export const APPS_EXTENSION = "io.modelcontextprotocol/ui";

export const LOG_LEVELS = [
  "debug",
  "info",
  "notice",
  "warning",
  "error",
  "critical",
  "alert",
  "emergency",
] as const;
export type LogLevel = typeof LOG_LEVELS[number];

/** What a client has said that it supports. */
export interface Abilities {
  /** It shows forms itself. Without this, `confirm` and `ask` still work, through a browser. */
  form: boolean;
  /** It offers to open links itself. Without this, `visit` still works. */
  url: boolean;
  sampling: boolean;
  /** A sampling request may offer tools to the model. */
  samplingTools: boolean;
  roots: boolean;
  tasks: boolean;
  apps: boolean;
}

export function abilitiesOf(capabilities: JsonObject): Abilities {
  const { elicitation, sampling, roots, extensions } = capabilities;
  const modes = Object(elicitation);
  return {
    // An empty `elicitation` is how clients declared forms before there were modes.
    form: Boolean(elicitation && (modes.form || !modes.url)),
    url: Boolean(modes.url),
    sampling: Boolean(sampling),
    samplingTools: Boolean(sampling && Object(sampling).tools),
    roots: Boolean(roots),
    tasks: Boolean(extensions && Object(extensions)[TASKS_EXTENSION]),
    apps: Boolean(extensions && Object(extensions)[APPS_EXTENSION]),
  };
}

export const NO_ABILITIES: Abilities = Object.freeze(abilitiesOf({}));

/** The way back to whoever sent one request. */
export interface Channel {
  /** Aborted if the request is cancelled. A transport may make it on first use. */
  readonly signal: AbortSignal;
  /** Aborted if the connection is lost, in an era where that does not cancel the request. */
  readonly dropped?: AbortSignal;
  /** Sends a message ahead of the reply, if the transport can. */
  send(message: JsonObject): void;
  /** Present where a client that loses the connection can come back to any instance. */
  readonly resumable?: Resumable;
}

/** A reply stream that outlives its connection, and even its process. */
export interface Resumable {
  /** The keys of the questions that this stream has carried. */
  readonly asked: Set<string>;
  /** Says which run will give the reply, so that another instance could finish the stream. */
  bind(runId: string): void;
  /** False once another request has taken the stream over. */
  isCurrent(): Promise<boolean>;
  /** Drops the connection with no reply, for the client to resume elsewhere. */
  handOver(): void;
}

/** The other end of one request. */
export interface Client {
  readonly caller: Caller;
  readonly era: Era;
  readonly can: Abilities;
  /** The request's `_meta`. */
  readonly meta?: JsonObject;
  /** The lowest level that the client wants, or none if it wants no log messages. */
  readonly logLevel?: LogLevel;
  readonly channel: Channel;
}

export function notification(method: string, params: object): JsonObject {
  return { jsonrpc: "2.0", method, params };
}

export interface Progress {
  progress: number;
  total?: number;
  message?: string;
}

const lastProgress = new WeakMap<Client, number>();

/** Reports progress if the client asked for it. The protocol lets it only rise, replay or not. */
export function sendProgress(client: Client, update: Progress): void {
  const progressToken = client.meta?.progressToken ?? undefined;
  if (progressToken === undefined || !(update.progress > (lastProgress.get(client) ?? -1))) return;
  lastProgress.set(client, update.progress);
  client.channel.send(notification("notifications/progress", { progressToken, ...update }));
}
