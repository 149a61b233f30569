import { setTimeout as delay } from "node:timers/promises";
import type { CallRecord, Log } from "../kit/log.ts";
import { maskSecrets } from "../kit/secrets.ts";
import { Outbox } from "./outbox.ts";

export const LEVELS = ["info", "warning", "error"] as const;
type Level = typeof LEVELS[number];

const BATCH_MS = 10;
const MAX_BACKLOG = 8 * 1024 * 1024;
const MAX_NAMES = 32;
const quote = JSON.stringify;

/** The log on standard error: plain lines on a terminal, JSON lines anywhere else. */
export class StderrLog implements Log {
  #outbox = new Outbox(Deno.stderr, () => delay(BATCH_MS));
  #isTerminal = Deno.stderr.isTerminal();
  #dropped = 0;
  #clock = { ms: 0, text: "" };

  constructor(private level: Level, private secrets: ReadonlySet<string>) {}

  call({ kind, name, caller, ms, outcome, argumentNames }: CallRecord): void {
    if (this.level !== "info") return;
    let names = quote(argumentNames);
    if (names.length > 1000) {
      names = quote(argumentNames.slice(0, MAX_NAMES).map((n) => n.slice(0, 64)));
    }
    const took = Math.round(ms * 10) / 10;
    this.#add(
      this.#isTerminal
        ? plain(`${this.#time()} ${kind} ${name} ${names} ${outcome} in ${took} ms for ${caller}`)
        : `{"time":"${this.#time()}","level":"info","message":"call","${kind}":${quote(name)},` +
          `"caller":${quote(caller)},"ms":${took},"outcome":"${outcome}","arguments":${names}}`,
    );
  }

  event(level: Level, message: string, fields: object = {}): void {
    if (LEVELS.indexOf(level) < LEVELS.indexOf(this.level)) return;
    const mask = (_key: string, value: unknown): unknown =>
      typeof value === "string" ? maskSecrets(value, this.secrets).slice(0, 8000) : value;
    const json = JSON.stringify({ time: this.#time(), level, message, ...fields }, mask);
    this.#add(this.#isTerminal ? readable(JSON.parse(json)) : json);
  }

  /** Waits for the log to be written, though not for a reader that has stopped reading. */
  async flush(): Promise<void> {
    await Promise.race([this.#outbox.flushed(), delay(500)]);
  }

  #add(line: string): void {
    if (this.#outbox.backlog > MAX_BACKLOG) return void this.#dropped++;
    this.#outbox.add(line);
    if (this.#dropped === 0) return;
    const lines = this.#dropped;
    this.#dropped = 0;
    this.event("warning", "The log was not being read, so lines were dropped", { lines });
  }

  #time(): string {
    const ms = Date.now();
    if (ms !== this.#clock.ms) {
      const iso = new Date(ms).toISOString();
      this.#clock = { ms, text: this.#isTerminal ? iso.slice(11, 19) : iso };
    }
    return this.#clock.text;
  }
}

function readable({ time, level, message, cause, ...fields }: Record<string, unknown>): string {
  const details = Object.entries(fields).map(([name, value]) => ` ${name}=${quote(value)}`);
  const head = `${time} ${level === "info" ? "" : `${level}: `}${message}${details.join("")}`;
  return [head, ...cause ? String(cause).split("\n") : []].map(plain).join("\n    ");
}

/** Keeps a client's text from starting a new line or driving the terminal. */
function plain(text: string): string {
  return text.replace(/\p{Cc}/gu, "?");
}
