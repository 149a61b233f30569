import assert from "node:assert/strict";
import { connect, createServer } from "node:net";
import { limitsWith } from "../../../src/kit/limits.ts";
import { openPostgres } from "../../../src/kit/store/postgres.ts";
import { Store } from "../../../src/kit/store/store.ts";
import { openClient } from "../../support/clients.ts";
import { postgresTest } from "../../support/postgres.ts";
import { run, startHttp } from "../../support/process.ts";

/** A relay to the test's server that can drop the reply to the next commit. */
async function lossyRelay(url) {
  const relay = { loseNextReply: false, lost: 0 };
  const listener = createServer((client) => {
    const server = connect(Number(new URL(url).port), "127.0.0.1");
    let isDoomed = false;
    client.on("data", (bytes) => {
      if (relay.loseNextReply && bytes.includes("mcp_commit")) isDoomed = true;
      if (isDoomed) relay.loseNextReply = false;
      server.write(bytes);
    });
    server.on("data", (bytes) => {
      if (!isDoomed) return client.write(bytes);
      relay.lost++;
      client.destroy();
    });
    for (const [one, other] of [[client, server], [server, client]]) {
      one.on("error", () => {}).on("close", () => other.destroy());
    }
  });
  await new Promise((resolve) => listener.listen(0, "127.0.0.1", resolve));
  return Object.assign(relay, {
    url: Object.assign(new URL(url), { port: listener.address().port }).href,
    [Symbol.dispose]: () => listener.close(),
  });
}

postgresTest("the PostgreSQL store", async (postgres, t) => {
  await t.step("creates its tables once when many open it at once", async () => {
    const url = await postgres.newDatabase();
    const databases = await Promise.all(Array.from({ length: 8 }, () => openPostgres(url)));
    const write = [{ key: "k", value: new Uint8Array([1]) }];
    const won = await Promise.all(
      databases.map((one) => one.commit(new Map([["k", undefined]]), write)),
    );
    assert.equal(won.filter(Boolean).length, 1);
    await Promise.all(databases.map((one) => one.close()));
  });

  await t.step("makes a commit once when its reply is lost", async () => {
    using relay = await lossyRelay(await postgres.newDatabase());
    const store = await Store.open(await openPostgres(relay.url), limitsWith());
    for (let i = 0; i < 3; i++) {
      relay.loseNextReply = true;
      await store.transact(async (tx) => tx.set("n", (await tx.get("n") ?? 0) + 1));
    }
    assert.deepEqual([relay.lost, await store.get("n")], [3, 3]);
    await store.database.close();
  });

  await t.step("serves with the shipped permissions, and goes on after a crash", async () => {
    const env = { MCP_DATABASE_URL: await postgres.newDatabase() };
    await using server = await startHttp({ env, denoArgs: ["-P=server", "--allow-read"] });
    await using mcp = await openClient({ era: "2026", url: server.url });
    assert.equal((await mcp.call("count")).text, "1");
    await postgres.stop("immediate");
    assert.equal((await mcp.call("echo", { text: "up" })).text, "up");
    await postgres.start();
    assert.equal((await mcp.call("count")).text, "2");
    assert.equal((await mcp.call("job")).text, "job 1");
    assert.equal(await server.stop(), 0);
  });

  await t.step("refuses a database in which it would not be right", async () => {
    const latin = await postgres.newDatabase("template template0 encoding 'LATIN1'");
    await assert.rejects(openPostgres(latin), /needs the encoding UTF8, not LATIN1/);
    const options = encodeURIComponent("-c default_transaction_isolation=serializable");
    const strict = await openPostgres(`${postgres.url}?options=${options}`);
    await assert.rejects(Store.open(strict, limitsWith()), /must be "read committed"/);
  });

  await t.step("says in one line why it cannot start, with no password", async () => {
    const wrong = postgres.url.replace(/:[^:]+@/, ":not-the-password@");
    for (
      const [env, message] of [
        [{ MCP_DATABASE_URL: wrong }, /cannot be opened: password authentication failed/],
        [{ MCP_DATABASE_URL: wrong.replace("postgres:", "mysql:") }, /expected postgres:/],
        [{ MCP_DATABASE_URL: wrong, MCP_KV_PATH: "other.db" }, /name two stores/],
      ]
    ) {
      const { code, stderr } = await run({ env, args: ["--no-http"] });
      assert.equal(code, 1);
      assert.match(stderr, message);
      assert.doesNotMatch(stderr, /not-the-password|\n./);
    }
  });
});
