import assert from "node:assert/strict";
import { join } from "node:path";
import { limitsWith } from "../../../src/kit/limits.ts";
import { Store } from "../../../src/kit/store/store.ts";
import { postgresTest } from "../../support/postgres.ts";
import { run, spawn, tempDir } from "../../support/process.ts";
import { kvPlace, postgresPlace } from "../../support/stores.ts";
import { until } from "../../support/wait.ts";

const command = ({ env }, ...args) => run({ env, args: ["store", ...args] });

async function filled(place) {
  const store = await Store.open(await place.open(), limitsWith());
  await store.set("large", "é".repeat(500_000));
  await store.set("odd \n\u2028 key", { at: new Date(5), text: "\r\n\ud83c" }, Date.now() + 1e9);
  await store.set("expired", 1, Date.now());
  for (const part of ["a", "b"]) {
    await store.transact((tx) => {
      for (let i = 0; i < 600; i++) tx.set(`${part}/${i}`, i);
    });
  }
  await store.database.close();
  return place;
}

/** Every live row, as text. */
async function contents(place) {
  const database = await place.open();
  const rows = await Array.fromAsync(database.list("", "\uffff"));
  await database.close();
  return rows.filter(({ key }) => key !== "expired")
    .map(({ key, value, expiresAt }) => [key, new TextDecoder().decode(value), expiresAt]);
}

function importing({ env }, text) {
  const process = spawn({ env, args: ["store", "import"], stdin: "piped" });
  const writer = process.child.stdin.getWriter();
  // An import that refuses its input may exit before it has read it all.
  const written = writer.write(new TextEncoder().encode(text)).catch(() => {});
  return Object.assign(process, { end: () => written.then(() => writer.close()).catch(() => {}) });
}

postgresTest("a backup moves a store to PostgreSQL and back, whole", async (postgres) => {
  using dir = tempDir();
  const places = [
    await filled(kvPlace(dir.path)),
    await postgresPlace(postgres),
    kvPlace(dir.path),
  ];
  for (const i of [0, 1]) {
    const file = join(dir.path, `${i}.jsonl`);
    assert.equal((await command(places[i], "export", file)).stderr, "");
    assert.equal((await command(places[i + 1], "import", file)).stdout, "Imported 1202 records.\n");
    assert.deepEqual(await contents(places[i + 1]), await contents(places[0]));
  }
});

Deno.test("store export and import", async (t) => {
  using dir = tempDir();
  const source = await filled(kvPlace(dir.path));
  const whole = await contents(source);
  const backup = (await command(source, "export")).stdout;
  const lines = backup.trimEnd().split("\n");
  const file = join(dir.path, "backup.jsonl");

  await t.step("restores from a pipe, also with a BOM, CRLF and blank lines", async () => {
    const target = kvPlace(dir.path);
    await using process = importing(target, `\ufeff${lines.join("\r\n\r\n")}`);
    await process.end();
    assert.equal(await process.exited, 0, process.stderr);
    assert.deepEqual(await contents(target), whole);
  });

  await t.step("writes a private file, and overwrites none", async () => {
    await command(source, "export", file);
    assert.equal(await Deno.readTextFile(file), backup);
    if (Deno.build.os !== "windows") assert.equal(Deno.statSync(file).mode & 0o777, 0o600);
    assert.match((await command(source, "export", file)).stderr, /^error: .*already exists/);
    assert.equal(await Deno.readTextFile(file), backup);
    assert.ok(![...Deno.readDirSync(dir.path)].some(({ name }) => name.startsWith("export-")));
  });

  await t.step("does not export a store that no server has used", async () => {
    const path = join(dir.path, "nothing.jsonl");
    assert.match((await command(kvPlace(dir.path), "export", path)).stderr, /No server has used/);
    assert.throws(() => Deno.statSync(path), Deno.errors.NotFound);
  });

  await t.step("leaves a store that has data as it is", async () => {
    const { code, stderr } = await command(source, "import", file);
    assert.deepEqual([code, await contents(source)], [1, whole]);
    assert.match(stderr, /This store has data/);
  });

  await t.step("imports nothing of a backup that is not whole", async () => {
    const target = kvPlace(dir.path);
    for (
      const [text, message] of [
        [lines.slice(0, -1).join("\n"), /is cut short/],
        [backup.slice(0, -200), /damaged or cut short at line 1203/],
        [lines.toSpliced(7, 1).join("\n"), /does not match its checksum/],
        [backup + backup, /goes on past its end/],
        [backup.replace('"format":1', '"format":999'), /has format 999/],
        ["name,value\n", /was not written by store export/],
        ["", /is empty/],
      ]
    ) {
      await Deno.writeTextFile(file, text);
      const { code, stderr } = await command(target, "import", file);
      assert.match(stderr, message);
      assert.deepEqual([code, await contents(target)], [1, []]);
    }
    assert.match(
      (await command(target, "import", `${file}.typo`)).stderr,
      /^error: .*no such file/i,
    );
  });

  await t.step("starts no server on an import that was killed, and can do it again", async () => {
    const target = kvPlace(dir.path);
    const stray = '{"key":"stray","value":"[1]"}';
    await using killed = importing(target, [lines[0], stray, ...lines.slice(1, -1), ""].join("\n"));
    await until(async () => (await contents(target)).length > 100);
    await killed.stop("SIGKILL");
    const { stderr } = await run({ env: target.env, args: ["--no-http"] });
    assert.match(stderr, /An import into this store has not finished/);
    await Deno.writeTextFile(file, backup);
    await command(target, "import", file);
    assert.deepEqual(await contents(target), whole);
  });
});

Deno.test("a file that the server may not write gets the ways that work", async () => {
  const denoArgs = ["--allow-read", "--allow-env"];
  const { stderr } = await run({ denoArgs, args: ["store", "export", "backup.jsonl"] });
  assert.equal(
    stderr,
    "error: The server may not write backup.jsonl. Use a file in .data/, or: store export > FILE\n",
  );
});
