import assert from "node:assert/strict";
import { limitsWith } from "../../../src/kit/limits.ts";
import { openKv } from "../../../src/kit/store/kv.ts";
import { Store } from "../../../src/kit/store/store.ts";
import { tempDir } from "../../support/process.ts";
import { kvPlace } from "../../support/stores.ts";

Deno.test("a sweep frees the parts of large values that were replaced, deleted or expired", async () => {
  using dir = tempDir();
  const place = kvPlace(dir.path);
  const store = await Store.open(await place.open(), limitsWith());
  const large = "x".repeat(100_000);
  for (const key of ["kept", "shrunk", "deleted"]) await store.set(key, large);
  await store.set("kept", `${large}!`);
  await store.set("shrunk", "x");
  await store.delete("deleted");
  await store.set("expired", large, Date.now());
  await store.database.sweep();
  assert.equal(await store.get("kept"), `${large}!`);
  await store.database.close();

  using kv = await Deno.openKv(place.path);
  const count = async (kind) => (await Array.fromAsync(kv.list({ prefix: [kind] }))).length;
  assert.deepEqual([await count("blob"), await count("part")], [1, 2]);
});

Deno.test("a KV that is not a file gives a snapshot only if nothing changes meanwhile", async () => {
  const store = await Store.open(await openKv(":memory:"), limitsWith());
  await store.set("a", 1);
  const keys = await Array.fromAsync(store.database.snapshot(), ({ key }) => key);
  assert.deepEqual(keys, ["a", "format"]);
  for (const change of [() => store.set("a", 2), () => store.delete("a")]) {
    await assert.rejects(Array.fromAsync(store.database.snapshot(), change), /Stop its servers/);
  }
  await store.database.close();
});
