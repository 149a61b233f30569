import { digest } from "../../kit/ids.ts";
import { untilAborted } from "../../kit/until-aborted.ts";
import type { Hooks } from "../hooks.ts";
import { grantOf } from "./grant.ts";
import { hasStoredForm, type Tokens } from "./tokens.ts";
import type { TokenSource } from "./verifier.ts";

const HOOK_TIMEOUT_MS = 10_000;
const MAX_HOOK_CALLS = 1000;

/** The one token of `--http-bearer-token`. */
export function fixedSource(secret: string): TokenSource {
  // Hashes are compared, so the time that it takes says nothing of the token.
  const hash = digest(secret.trim());
  return {
    cacheMs: Infinity,
    verify: (token) =>
      digest(token) === hash
        ? { caller: { id: "bearer-token", scopes: ["*"], claims: {} }, expiresAt: Infinity }
        : undefined,
  };
}

/** The tokens of `token add`. They stay cached until one of them changes. */
export function storedSource(tokens: Tokens): TokenSource {
  return {
    cacheMs: Infinity,
    verify: (token) => hasStoredForm(token) ? tokens.check(digest(token)) : undefined,
  };
}

/** The `verifyToken` hook. Strangers can make it run, so it is bounded in time and in number. */
export function hookSource(hooks: Hooks): TokenSource {
  let calls = 0;
  return {
    cacheMs: 4000,
    async verify(token) {
      if (calls >= MAX_HOOK_CALLS) throw new Error(`verifyToken has ${calls} calls unanswered.`);
      const signal = AbortSignal.timeout(HOOK_TIMEOUT_MS);
      calls++;
      try {
        const identity = await untilAborted(hooks.verifyToken?.(token, { signal }), signal);
        return identity ? grantOf("hook:", identity) : undefined;
      } finally {
        calls--;
      }
    },
  };
}
