import { randomBytes } from "node:crypto";
import { SetupError } from "../../kit/errors.ts";
import type { Caller } from "../../kit/features/access.ts";
import { digest, randomId } from "../../kit/ids.ts";
import type { Store, Transaction } from "../../kit/store/store.ts";
import { Denied, EXPIRED, type Grant } from "./grant.ts";

const VERSION = "auth/version";
const BY_NAME = "auth/name/";
const BY_HASH = "auth/hash/";
/** For this long, a token that has been replaced or revoked is told so, not that it is unknown. */
const REMEMBER_MS = 30 * 24 * 60 * 60_000;

/** The one to whom a token was issued. The record outlives rotation and revocation. */
export interface Holder {
  name: string;
  /** How many have had this name. One who gets a revoked name gets none of its data. */
  generation: number;
  scopes: string[];
  hash: string;
  issuedAt: number;
  expiresAt: number;
  /** The token before the last rotation, and when it stops working. */
  previous?: { hash: string; until: number };
  revoked?: true;
}

export type Terms = Partial<Pick<Holder, "scopes" | "expiresAt">>;

/** The tokens that `token add` issues. They are random, so a fast hash is enough to hide them. */
export class Tokens {
  constructor(private store: Store) {}

  /** Differs after every change. It is absent only if no token was ever issued. */
  version(): Promise<string | undefined> {
    return this.store.get<string>(VERSION);
  }

  list(): Promise<Holder[]> {
    return Array.fromAsync(this.store.list<Holder>(BY_NAME), ({ value }) => value);
  }

  async add(name: string, { scopes = [], expiresAt = Infinity }: Terms): Promise<string> {
    const [token, hash] = mint();
    await this.#change(name, (old) => {
      if (old && !old.revoked) {
        throw new SetupError(`There is a token named ${name}. To replace it: token rotate ${name}`);
      }
      const generation = (old?.generation ?? 0) + 1;
      return { name, generation, scopes, hash, issuedAt: Date.now(), expiresAt };
    });
    return token;
  }

  /** Gives the same holder a new token. The old one works for `overlapMs` more. */
  async rotate(name: string, terms: Terms, overlapMs = 0): Promise<string> {
    const [token, hash] = mint();
    await this.#change(name, (found, tx) => {
      const old = active(name, found);
      const { scopes = old.scopes, expiresAt = old.expiresAt } = terms;
      const now = Date.now();
      if (expiresAt <= now) throw new SetupError(`The token ${name} has expired. Add --expires.`);
      tx.set(BY_HASH + old.hash, name, now + overlapMs + REMEMBER_MS);
      const until = Math.min(now + overlapMs, old.expiresAt);
      const previous = overlapMs > 0 ? { hash: old.hash, until } : undefined;
      return { ...old, scopes, hash, issuedAt: now, expiresAt, previous };
    });
    return token;
  }

  revoke(name: string): Promise<void> {
    return this.#change(name, (old) => ({ ...active(name, old), revoked: true }));
  }

  /** What the token with this hash stands for now, or nothing if it is not one of ours. */
  async check(hash: string): Promise<Grant | Denied | undefined> {
    const name = await this.store.get<string>(BY_HASH + hash);
    const holder = name && await this.store.get<Holder>(BY_NAME + name);
    if (!holder) return undefined;
    if (holder.revoked) return new Denied("The token has been revoked");
    const { previous } = holder;
    const until = hash === holder.hash ? Infinity : hash === previous?.hash && previous.until;
    if (!until || until <= Date.now()) return new Denied("The token has been replaced");
    const expiresAt = Math.min(until, holder.expiresAt);
    return expiresAt > Date.now() ? { caller: callerOf(holder), expiresAt, hash } : EXPIRED;
  }

  /** A holder as they are now, or nothing if they are shut out. */
  async refresh({ id, claims }: Caller): Promise<Caller | undefined> {
    const holder = await this.store.get<Holder>(BY_NAME + claims.name);
    const caller = holder && !holder.revoked && holder.expiresAt > Date.now() && callerOf(holder);
    return caller && caller.id === id ? caller : undefined;
  }

  #change(name: string, edit: (old: Holder | undefined, tx: Transaction) => Holder): Promise<void> {
    return this.store.transact(async (tx) => {
      const holder = edit(await tx.get<Holder>(BY_NAME + name), tx);
      tx.set(BY_NAME + name, holder);
      tx.set(BY_HASH + holder.hash, name, holder.revoked && Date.now() + REMEMBER_MS);
      // In the same transaction, so that no change can go unheard.
      tx.set(VERSION, randomId());
    });
  }
}

export function hasStoredForm(token: string): boolean {
  return /^mcp_[\w-]{43}$/.test(token);
}

function mint(): [token: string, hash: string] {
  const token = `mcp_${randomBytes(32).toString("base64url")}`;
  return [token, digest(token)];
}

function active(name: string, holder: Holder | undefined): Holder {
  if (!holder) throw new SetupError(`There is no token named ${name}. See: token list`);
  if (holder.revoked) throw new SetupError(`The token ${name} has been revoked.`);
  return holder;
}

function callerOf({ name, generation, scopes }: Holder): Caller {
  return { id: `token:${name}${generation > 1 ? `#${generation}` : ""}`, scopes, claims: { name } };
}
