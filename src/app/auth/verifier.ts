import QuickLRU from "quick-lru";
import type { Caller } from "../../kit/features/access.ts";
import { andThen, type MaybePromise } from "../../kit/maybe-promise.ts";
import { Denied, EXPIRED, type Grant, MISSING, UNCHECKED, UNKNOWN } from "./grant.ts";
import type { Tokens } from "./tokens.ts";

const MAX_TOKEN_CHARS = 16_384;
/** With no word from the store for this long, a change may have been missed. */
const SILENCE_MS = 4000;

/** One way to check a token. */
export interface TokenSource {
  /** Gives nothing for a token that is not this source's. */
  verify(token: string): MaybePromise<Grant | Denied | undefined>;
  /** How long a grant is believed before the source is asked again. */
  cacheMs: number;
}

interface Checked extends Grant {
  header: string;
  recheckAt: number;
  /** The version of the stored tokens from before it was looked up. */
  version?: string;
}

/** Turns `Authorization` headers into grants. A token that it has seen costs one lookup. */
export class Verifier {
  #cache = new QuickLRU<string, Checked>({ maxSize: 10_000 });
  #checking = new Map<string, Promise<Checked | Denied>>();
  #standing = new WeakMap<Caller, Checked | Denied>();
  #version?: string;
  #heardAt = 0;

  constructor(
    private tokens: Tokens,
    private sources: TokenSource[],
    private onError: (error: unknown, token: string) => void,
  ) {}

  /** True if there has ever been a stored token. */
  get hasIssued(): boolean {
    return this.#version !== undefined;
  }

  /** Finds out whether the stored tokens have changed. */
  async sync(): Promise<void> {
    const askedAt = Date.now();
    // A store that is emptied under a running server must not open it to everyone.
    this.#version = await this.tokens.version() ?? (this.#version && "emptied");
    this.#heardAt = askedAt;
  }

  verify(header: string | null): MaybePromise<Grant | Denied> {
    return header === null ? MISSING : this.#verify(header);
  }

  /** Why the token that let this very `caller` in no longer would, if that is so. */
  recheck(caller: Caller): MaybePromise<Denied | undefined> {
    const was = this.#standing.get(caller) ?? MISSING;
    if (was instanceof Denied) return was;
    if (this.#isFresh(was)) return undefined;
    return andThen(was.expiresAt <= Date.now() ? EXPIRED : this.#verify(was.header), (is) => {
      if (!(is instanceof Denied) && !isSame(is.caller, caller)) {
        is = new Denied("The token's scopes have changed");
      }
      if (is !== UNCHECKED) this.#standing.set(caller, is);
      return is instanceof Denied ? is : undefined;
    });
  }

  #verify(header: string): MaybePromise<Checked | Denied> {
    const cached = this.#cache.get(header);
    if (cached && this.#isFresh(cached)) return cached;
    if (header.length > MAX_TOKEN_CHARS) {
      return new Denied(`The token is longer than ${MAX_TOKEN_CHARS} characters`);
    }
    const token = header.match(/^Bearer +(\S.*)$/i)?.[1];
    if (!token) return new Denied("The Authorization header must be the word Bearer, then a token");
    // One spelling, so that one token cannot fill the cache.
    if (header !== `Bearer ${token}`) return this.#verify(`Bearer ${token}`);
    let checking = this.#checking.get(header);
    if (!checking) {
      checking = this.#check(header, token).finally(() => this.#checking.delete(header));
      this.#checking.set(header, checking);
    }
    return checking;
  }

  async #check(header: string, token: string): Promise<Checked | Denied> {
    const version = this.#version;
    try {
      for (const source of this.sources) {
        const grant = await source.verify(token);
        if (!grant) continue;
        if (grant instanceof Denied) return grant;
        if (!(grant.expiresAt > Date.now())) return EXPIRED;
        const recheckAt = Math.min(grant.expiresAt, Date.now() + source.cacheMs);
        const checked = { ...grant, header, recheckAt, version };
        this.#cache.set(header, checked);
        this.#standing.set(grant.caller, checked);
        return checked;
      }
      return UNKNOWN;
    } catch (error) {
      this.onError(error, token);
      return UNCHECKED;
    }
  }

  #isFresh({ recheckAt, hash, version }: Checked): boolean {
    const now = Date.now();
    if (now >= recheckAt) return false;
    return hash === undefined || (version === this.#version && now - this.#heardAt < SILENCE_MS);
  }
}

function isSame(a: Caller, b: Caller): boolean {
  return a.id === b.id && a.scopes.join(" ") === b.scopes.join(" ");
}
