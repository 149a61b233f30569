import QuickLRU from "quick-lru";
import { type Abilities, NO_ABILITIES } from "../../kit/call/client.ts";
import { ErrorCode, Refusal } from "../../kit/errors.ts";
import { type Caller, ownerKey } from "../../kit/features/access.ts";
import { digest, randomId } from "../../kit/ids.ts";
import { nameLimit } from "../../kit/limits.ts";
import type { MaybePromise } from "../../kit/maybe-promise.ts";
import {
  defaultPreferences,
  type Handshake,
  type Preferences,
  type Session,
} from "../../kit/protocol/exchange.ts";
import { ownedBy } from "../../kit/quota.ts";
import type { Runtime } from "../../kit/runtime.ts";
import { GAP } from "../../kit/store/feed.ts";
import type { SessionStream } from "./session-stream.ts";

// The order is part of the format of a session id, so add to the end.
const ABILITIES = ["form", "url", "sampling", "roots", "apps", "samplingTools"] as const;

interface SessionRecord {
  seenAt: number;
  preferences: Preferences;
  ended?: true;
}

/**
 * A 2025 session. Its id holds the handshake, so it works on any instance, and most sessions never
 * need a record: only one that subscribes, sets a level, lives long or is deleted.
 */
export class HttpSession implements Session {
  record: SessionRecord;

  constructor(
    private runtime: Runtime,
    readonly callerId: string,
    readonly owner: string,
    /** The hash that ends the id. It covers the owner, so no other caller's session has it. */
    readonly key: string,
    /** The id's random part. Stores of format 1 name the record by it, among the owner's keys. */
    private name: string,
    readonly version: string,
    readonly can: Abilities,
    private issuedAt: number,
  ) {
    this.record = this.#blank();
  }

  get preferences(): Preferences {
    return this.record.preferences;
  }

  /** Clients before 2025-11-25 take an event with no message for an error. */
  get takesEmptyEvents(): boolean {
    return this.version >= "2025-11-25";
  }

  /** True unless the record is due to be read again. It is rewritten ten times a life, at most. */
  get isFresh(): boolean {
    return !this.record.ended && Date.now() - this.record.seenAt < this.#touchMs;
  }

  async update(change: (preferences: Preferences) => void): Promise<void> {
    await this.#needRoom();
    await this.#write((record) => change(record.preferences));
    this.runtime.feed.publish("session", this.key);
  }

  async end(): Promise<void> {
    await this.#needRoom();
    await this.#write((record) => Object.assign(record, this.#blank(), { ended: true }));
    this.runtime.feed.publish("session", this.key);
  }

  async reload(): Promise<void> {
    this.record = await this.runtime.store.get<SessionRecord>(this.#storeKey) ?? this.#blank();
  }

  /** Notes that the session is in use. Returns false if it has ended. */
  async touch(): Promise<boolean> {
    await this.reload();
    if (this.record.ended || Date.now() - this.record.seenAt > this.#lifeMs) return false;
    if (!this.isFresh) await this.#write(() => {});
    return true;
  }

  get #touchMs(): number {
    return this.runtime.limits.maxSessionIdleMs / 10;
  }

  get #lifeMs(): number {
    return this.runtime.limits.maxSessionIdleMs + this.#touchMs;
  }

  get #storeKey(): string {
    return `${ownedBy(this.owner)}session/${this.name}`;
  }

  #blank(): SessionRecord {
    return { seenAt: this.issuedAt, preferences: defaultPreferences() };
  }

  async #write(change: (record: SessionRecord) => void): Promise<void> {
    this.record = await this.runtime.store.transact(async (tx) => {
      const record = await tx.get<SessionRecord>(this.#storeKey) ?? this.#blank();
      change(record);
      record.seenAt = Date.now();
      tx.set(this.#storeKey, record, Math.ceil(record.seenAt + this.#lifeMs));
      return record;
    });
  }

  async #needRoom(): Promise<void> {
    const { quota, limits } = this.runtime;
    if (await quota.hasRoom(this.owner)) return;
    const message = `Too much is stored for you (${nameLimit(limits, "maxCallerBytes")}).`;
    throw new Refusal(507, ErrorCode.internal, message);
  }
}

/** Makes session ids and reads them. The cache is only a cache: no session is lost with it. */
export class Sessions {
  /** The sessions with an open stream, which must stay the objects that the streams hold. */
  readonly streaming: Map<string, SessionStream> = new Map();
  #cache = new QuickLRU<string, { id: string; session: HttpSession }>({ maxSize: 2000 });

  constructor(private runtime: Runtime) {
    runtime.feed.on("session", ({ subject }) => this.#reload(subject));
    runtime.feed.on("stream", ({ subject }) => {
      const [key, openedAt] = subject.split(" ");
      const stream = this.streaming.get(key);
      if (stream && stream.openedAt < Number(openedAt)) stream.cancel();
    });
    runtime.feed.on(GAP, async () => {
      this.#cache.clear();
      for (const key of this.streaming.keys()) await this.#reload(key);
    });
  }

  /**
   * The id ends in a hash that ties it to its owner. That needs no secret key, because all that an
   * id reaches is its owner's own, and so it still works where a redeploy has lost the store.
   */
  newId(caller: Caller, { version, can }: Handshake): string {
    const bits = ABILITIES.map((name) => Number(can[name])).join("");
    const body = `${randomId()}.${Date.now()}.${version}.${bits}`;
    return `${body}.${digest(`${ownerKey(caller)}.${body}`)}`;
  }

  /** The caller's session with this id, unless there is none or it has ended. */
  find(caller: Caller, id: string): MaybePromise<HttpSession | undefined> {
    const cached = this.#cache.get(id.slice(-22));
    const isKnown = cached?.id === id && cached.session.callerId === caller.id;
    if (isKnown && cached.session.isFresh) return cached.session;
    const session = isKnown ? cached.session : this.#parse(caller, id);
    return session?.touch().then((isLive) => {
      this.#cache.set(session.key, { id, session });
      return isLive ? session : undefined;
    });
  }

  #parse(caller: Caller, id: string): HttpSession | undefined {
    const owner = ownerKey(caller);
    const [, body, name, issuedAt, version, bits, key] =
      id.match(/^(([\w-]{22})\.(\d{13})\.([\d-]{10})\.([01]{5,16}))\.([\w-]{22})$/) ?? [];
    if (!body || key !== digest(`${owner}.${body}`)) return undefined;
    const open = this.streaming.get(key)?.session;
    if (open) return open;
    const can = { ...NO_ABILITIES };
    ABILITIES.forEach((name, i) => can[name] = bits[i] === "1");
    return new HttpSession(
      this.runtime,
      caller.id,
      owner,
      key,
      name,
      version,
      can,
      Number(issuedAt),
    );
  }

  async #reload(key: string): Promise<void> {
    const stream = this.streaming.get(key);
    // Requests that arrive together each make an object, so the cache may hold another.
    for (const session of new Set([stream?.session, this.#cache.peek(key)?.session])) {
      await session?.reload();
    }
    if (stream?.session.record.ended) stream.cancel();
  }
}
