import assert from "node:assert/strict";
import { limitsWith } from "../../../src/kit/limits.ts";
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
