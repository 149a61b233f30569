import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import * as fc from "fast-check";
import { limitsWith } from "../../../src/kit/limits.ts";
import { tool } from "../../../src/kit/mod.ts";
import { Feed, GAP } from "../../../src/kit/store/feed.ts";
import { FORMAT_VERSION } from "../../../src/kit/store/format.ts";
import { space } from "../../../src/kit/store/space.ts";
import { Store } from "../../../src/kit/store/store.ts";
import { connect } from "../../../src/kit/testing.ts";
import { openClient } from "../../support/clients.ts";
import { startHttp } from "../../support/process.ts";
import { storeTest } from "../../support/stores.ts";
import { until } from "../../support/wait.ts";

const MiB = 1024 * 1024;
const quiet = { call() {}, event() {} };
const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const keysOf = (entries) => entries.map(({ key }) => key);

async function open(place) {
  const store = await Store.open(await place.open(), limitsWith());
  return Object.assign(store, { [Symbol.asyncDispose]: () => store.database.close() });
}

storeTest("the store", async (newPlace, t) => {
  const place = await newPlace();
  // Two connections, as two instances have.
  await using store = await open(place);
  await using other = await open(place);
  let spaces = 0;
  const step = (name, fn) =>
    t.step(name, () => {
      const root = `space/${spaces++}/`;
      return fn(space(store, root), space(other, root), root);
    });

  await step("keeps a view's own bytes, and not the rest of its buffer", async (a, b) => {
    const whole = new Uint8Array(20 * MiB).fill(7, 8, 12);
    await a.set("views", [whole.subarray(7, 10), new Float32Array([1, 2, 3]).subarray(1)]);
    const views = await b.get("views");
    assert.deepEqual(views, [new Uint8Array([0, 7, 7]), new Float32Array([2, 3])]);
    assert.deepEqual(views.map(({ buffer }) => buffer.byteLength), [3, 8]);
  });

  await step("gives back what it was given", async (a, b) => {
    const values = [
      0,
      -0,
      NaN,
      "",
      null,
      false,
      2n ** 70n,
      new Date(5),
      new Map([[1, new Set([2])]]),
    ];
    values.push(new Uint8Array([0, 255]), { a: undefined }, "\0'\"\\u003C<\u2028🌍", "cut \ud83c");
    values.push(
      ...await fc.sample(fc.jsonValue({ stringUnit: "binary" }), { seed: 1, numRuns: 30 }),
    );
    for (const value of values) {
      await a.set("k", value);
      assert.deepEqual(await b.get("k"), value);
    }
    await a.delete("k");
    assert.equal(await b.get("k"), undefined);
    await assert.rejects(a.set("k", { run() {} }), /Only plain data can be stored.*\.run/);
  });

  await step("lists by prefix in the order of UTF-8, and pages", async (a, b) => {
    const odd = ["", "A", "a", "a%", "a_", "a/b", "a'", "NULL", '{x,"y\\}', "é", "\uffff", "🌍"];
    const keys = [...odd, ...times(300, (i) => `n${i}`)];
    for (let i = 0; i < keys.length; i += 60) {
      await a.updateMany(keys.slice(i, i + 60), (old) => old.map(() => 1));
    }
    keys.sort((x, y) => Buffer.from(x).compare(Buffer.from(y)));
    assert.deepEqual(keysOf(await b.list()), keys);
    assert.deepEqual(keysOf(await b.list("a%")), ["a%"]);
    assert.deepEqual(keysOf(await b.list("n", { after: "n10", limit: 2 })), ["n100", "n101"]);
    assert.deepEqual(keysOf(await b.list("n", { after: "a", limit: 1 })), ["n0"]);
    assert.deepEqual(await b.list("n", { after: "z" }), []);
  });

  await step(
    "keeps values of every size up to the limit, and refuses one past it",
    async (a, b) => {
      for (const size of [59_990, 65_537, 900_000, 16 * MiB - 10, 3]) {
        const value = randomBytes(size).toString("base64").slice(0, size);
        await a.set("big", value);
        assert.ok(await b.get("big") === value && (await b.list())[0].value === value, `${size}`);
      }
      await assert.rejects(a.set("big", "x".repeat(16 * MiB)), /too large.*--max-value-bytes/);
      await a.set("big", "<".repeat(3 * MiB));
      assert.equal((await b.get("big")).length, 3 * MiB);
    },
  );

  await step("takes the most keys, at their longest, in one update", async (a, b) => {
    const keys = times(64, (i) => String(i).padEnd(1024, "k"));
    await a.updateMany(keys, (old) => old.map(() => "v".repeat(20_000)));
    assert.equal((await b.list()).length, 64);
    await assert.rejects(a.updateMany([...keys, "x"], (old) => old), /up to 64 keys/);
    await assert.rejects(a.set("é".repeat(513), 1), /longer than 1024 bytes/);
    await assert.rejects(a.set("a\0", 1), /cannot be stored/);
  });

  await step("never shows part of a large value that is being replaced", async (a, b) => {
    await a.set("k", "0".repeat(200_000));
    let isWriting = true;
    const writers = Promise.all([a, b].map(async (one, w) => {
      for (let i = 0; i < 5; i++) await one.set("k", String(w * 5 + i).repeat(200_000));
      await other.database.sweep();
    })).finally(() => isWriting = false);
    do {
      const value = await b.get("k");
      assert.ok(value === value[0].repeat(200_000));
    } while (isWriting);
    await writers;
  });

  await step("hides what has expired, and a sweep spares the rest", async (a, b, root) => {
    await a.set("brief", "x".repeat(100_000), { ttlMs: 1 });
    await a.set("far", 1, { ttlMs: 2 ** 47 });
    await a.set("kept", 0, { ttlMs: 1 });
    await a.set("kept", "y".repeat(100_000));
    await until(async () => await b.get("brief") === undefined);
    assert.deepEqual(keysOf(await b.list()), ["far", "kept"]);
    assert.equal(await b.update("brief", (old = "absent") => old, { ttlMs: 1 }), "absent");
    await store.database.sweep();
    assert.equal((await other.get(`${root}kept`)).length, 100_000);
    await assert.rejects(a.set("k", 1, { ttlMs: 0 }), /ttlMs must be a positive/);
  });

  await step("changes several keys together, and shows no update a mixed state", async (a, b) => {
    const accounts = ["x", "y", "z"];
    await a.updateMany(accounts, () => [300, 0, 0]);
    await Promise.all(times(60, (i) => {
      const keys = times(3, (n) => accounts[(i + n) % 3]);
      return (i % 2 ? a : b).updateMany(keys, ([from, to, rest]) => {
        assert.equal(from + to + rest, 300);
        return [from - (i % 3), to + (i % 3), rest];
      });
    }));
    assert.deepEqual((await a.list()).map(({ value }) => value), [340, -20, -20]);
    await assert.rejects(a.updateMany(accounts, () => [1, () => {}, 1]), TypeError);
    await assert.rejects(a.updateMany(["x", "x"], () => [0, 1]), /names the key "x" twice/);
    assert.equal(await a.get("x"), 340);
  });

  await step("fails a commit if a key that it found absent has appeared", async (_a, _b, root) => {
    // Each takes its own key only if the other's is absent, so exactly one may succeed.
    const take = (one, mine, theirs) =>
      one.database.commit(new Map([[theirs, undefined]]), [{
        key: mine,
        value: Buffer.from("[1]"),
      }]);
    for (const [x, y] of times(30, (i) => [`${root}x${i}`, `${root}y${i}`])) {
      const won = await Promise.all([take(store, x, y), take(other, y, x)]);
      assert.deepEqual(won.toSorted(), [false, true]);
    }
  });

  await step("gives a snapshot that later writes do not reach", async (_a, _b, root) => {
    await using source = await open(await newPlace());
    const keys = times(100, (i) => root + i);
    const fill = (value) => source.transact((tx) => keys.forEach((key) => tx.set(key, value)));
    await fill("old");
    const seen = [];
    for await (const { key, value } of source.database.snapshot()) {
      if (seen.length === 0) await fill("new");
      if (key.startsWith(root)) seen.push(Buffer.from(value).toString());
    }
    assert.deepEqual(seen, keys.map(() => '["old"]'));
  });

  await t.step("tells every process of changes in one order, and of what it missed", async () => {
    const feeds = await Promise.all([store, other].map((one) => Feed.open(one, quiet)));
    const start = feeds[0].position;
    const heard = feeds.map((feed) => {
      const subjects = [];
      for (const topic of ["t", GAP]) feed.on(topic, (e) => void subjects.push(e.subject || GAP));
      return subjects;
    });
    try {
      for (let i = 0; i < 20; i++) feeds[i % 2].publish("t", `s${i}`);
      await until(() => heard.every(({ length }) => length >= 20));
      assert.deepEqual(heard[0], heard[1]);
      assert.equal(new Set(heard[0]).size, 20);

      const replay = async () => {
        const past = [];
        await feeds[1].replay(start, (e) => void past.push(e.subject || GAP), () => {});
        return past;
      };
      assert.deepEqual(await replay(), heard[0]);
      for await (const { key } of store.list("feed/")) await store.delete(key);
      await until(() => heard.every((subjects) => subjects.at(-1) === GAP));
      feeds[0].publish("t", "after the restore");
      await until(() => heard.every((subjects) => subjects.at(-1) === "after the restore"));
      await store.delete((await Array.fromAsync(store.list("feed/batch/")))[0].key);
      assert.deepEqual(await replay(), [GAP]);
    } finally {
      await Promise.all(feeds.map((feed) => feed.close()));
    }
  });

  await t.step("keeps each caller's ctx.store apart, and from the kit's records", async () => {
    const note = tool({
      name: "note",
      description: "note",
      access: "open",
      async run(_, ctx) {
        for (const one of [ctx.store, ctx.store.shared]) await one.set(`../${ctx.caller.id}`, 1);
        return [...await ctx.store.list(), ...await ctx.store.shared.list()].map((e) => e.key)
          .join();
      },
    });
    const shared = { database: store.database, users: 1 };
    await using ada = await connect([note], { store: shared, caller: { id: "ada" } });
    await using bob = await connect([note], { store: shared, caller: { id: "shared" } });
    assert.equal((await ada.call("note")).text, "../ada,../ada");
    assert.equal((await bob.call("note")).text, "../shared,../ada,../shared");
  });

  await t.step("loses no update between two processes that start at once", async () => {
    const { env } = await newPlace();
    await using stack = new AsyncDisposableStack();
    const counts = await Promise.all(times(2, async () => {
      const { url } = stack.use(await startHttp({ env }));
      const mcp = stack.use(await openClient({ era: "2026", url }));
      return await Promise.all(times(50, async () => Number((await mcp.call("count")).text)));
    }));
    assert.deepEqual(counts.flat().sort((x, y) => x - y), times(100, (i) => i + 1));
  });

  await t.step("records its format, and refuses a newer one", async () => {
    assert.equal(await store.get("format"), FORMAT_VERSION);
    await store.set("format", FORMAT_VERSION + 1);
    await assert.rejects(open(place), /has format \d+, and this server reads up to/);
  });
});
