import assert from "node:assert/strict";
import { UNCHECKED } from "../../../src/app/auth/grant.ts";
import { storedSource } from "../../../src/app/auth/token-sources.ts";
import { Tokens } from "../../../src/app/auth/tokens.ts";
import { Verifier } from "../../../src/app/auth/verifier.ts";
import { limitsWith } from "../../../src/kit/limits.ts";
import { openKv } from "../../../src/kit/store/kv.ts";
import { Store } from "../../../src/kit/store/store.ts";
import { until } from "../../support/wait.ts";

Deno.test("10,000 tokens are answered at once from the cache, which is bounded", async () => {
  const verify = (id) => ({ caller: { id, scopes: [], claims: {} }, expiresAt: Infinity });
  const verifier = new Verifier(undefined, [{ cacheMs: Infinity, verify }], assert.fail);
  // The tokens end alike, and must still be told apart.
  const tokenOf = (n) => `${n}-${"x".repeat(100)}`;
  const ask = (n) => verifier.verify(`Bearer ${tokenOf(n)}`);
  for (let n = 0; n < 10_000; n++) await ask(n);
  for (let n = 0; n < 10_000; n++) assert.equal(ask(n).caller.id, tokenOf(n));
  for (let n = 10_000; n < 40_000; n++) await ask(n);
  assert.ok(ask(0) instanceof Promise);
});

Deno.test("a store that is emptied opens nothing, and one that is lost ends the cache", async () => {
  const database = await openKv(":memory:");
  const store = await Store.open(database, limitsWith());
  const tokens = new Tokens(store);
  const verifier = new Verifier(tokens, [storedSource(tokens)], () => {});
  const header = `Bearer ${await tokens.add("ada", {})}`;
  await verifier.sync();
  await store.delete("auth/version");
  await verifier.sync();
  assert.ok(verifier.hasIssued);

  assert.equal((await verifier.verify(header)).caller.id, "token:ada");
  await database.close();
  await until(async () => await verifier.verify(header) === UNCHECKED);
});
