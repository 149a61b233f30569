import assert from "node:assert/strict";
import { requireVersion } from "../../src/app/platform.ts";
import { ERAS, openClient } from "../support/clients.ts";
import { DEPLOY_ENV, HOST, startDeployment } from "../support/deploy.ts";
import { oldestTest, onOldest } from "../support/oldest-deno.ts";
import { postgresTest } from "../support/postgres.ts";
import { run, startHttp, tempDir } from "../support/process.ts";
import { until } from "../support/wait.ts";

const TOKEN = "a-token-for-the-rehearsal-0123456789";

/** Replaces both instances in turn, under open sessions, questions, subscriptions and tasks. */
async function rehearse(deployment, token) {
  await using stack = new AsyncDisposableStack();
  const replaced = Promise.withResolvers();
  const asked = new Set();
  const clients = [];
  for (const era of ERAS) {
    const answer = async () => {
      asked.add(era);
      await replaced.promise;
      return { action: "accept", content: { confirm: true } };
    };
    const options = {
      capabilities: { elicitation: {} },
      handlers: { "elicitation/create": answer },
    };
    clients.push(stack.use(await openClient({ era, url: deployment.url, token, ...options })));
  }
  const [old, modern] = clients;
  const sessionId = old.client.transport.sessionId;
  const heard = ({ notices }) =>
    notices.filter(({ method }) => method === "notifications/resources/updated").length;

  for (const mcp of clients) await mcp.subscribe("counts://count");
  await old.call("count");
  await until(() => clients.every(heard), "both to hear of the change");
  const questions = Promise.all(
    clients.map((mcp, what) => mcp.call("confirm", { what: `${what}` })),
  );
  const job = old.call("job", { holdMs: 4000 });
  await until(() => asked.size === 2, "both questions");
  await until(() => deployment.instances.some(({ stderr }) => stderr.includes("holding")));

  assert.deepEqual([await deployment.replace(), await deployment.replace()], [0, 0]);
  replaced.resolve();

  assert.deepEqual((await questions).map(({ text }) => text).sort(), ["acted 1", "acted 2"]);
  assert.equal((await job).text, "job 1");
  assert.equal(old.client.transport.sessionId, sessionId);
  // A 2026 subscription ends with its stream, and the client opens another.
  await modern.subscribe("counts://count");
  assert.equal((await modern.call("count")).text, "2");
  await until(() => clients.every((mcp) => heard(mcp) >= 2), "both to hear of the next change");

  await using plain = await openClient({ era: "2025", url: deployment.url, token });
  assert.ok((await plain.call("confirm")).text.includes(`https://${HOST}/q/`));
  await assert.rejects(openClient({ era: "2025", url: deployment.url }), { code: 401 });
}

oldestTest("a Deno Deploy rehearsal, with Deno KV on the oldest Deno", async () => {
  using dir = tempDir();
  const oldest = await onOldest(dir.path);
  // Without the platform, `Deno.openKv()` picks one file for both instances, in DENO_DIR.
  const env = { ...oldest.env, MCP_HTTP_BEARER_TOKEN: TOKEN };
  await using deployment = await startDeployment({ ...oldest, dir: dir.path, env });
  await rehearse(deployment, TOKEN);
});

oldestTest("the oldest Deno reads a store that this one wrote", async () => {
  using dir = tempDir();
  const { stdout } = await run({ dir: dir.path, args: ["token", "add", "ada"] });
  await using server = await startHttp({ dir: dir.path, ...await onOldest(dir.path) });
  await using mcp = await openClient({ era: "2025", url: server.url, token: stdout.trim() });
  assert.match((await mcp.call("whoami")).text, /ada/);
});

postgresTest("a Deno Deploy rehearsal, with PostgreSQL", async ({ url }) => {
  using dir = tempDir();
  // The token is issued from the developer's machine, into the deployed store.
  const { stdout } = await run({ args: ["token", "add", "ada"], env: { MCP_DATABASE_URL: url } });
  await using deployment = await startDeployment({ dir: dir.path, env: { DATABASE_URL: url } });
  await rehearse(deployment, stdout.trim());
});

Deno.test("on Deno Deploy, it serves neither without authentication nor from a file", async () => {
  using dir = tempDir();
  const env = { ...DEPLOY_ENV, DENO_KV_DEFAULT_PATH: `${dir.path}/kv.db` };
  const open = await run({ env });
  assert.equal(open.code, 1);
  assert.match(open.stderr, /needs authentication.*MCP_HTTP_BEARER_TOKEN/);
  const onDisk = await run({ env: { ...env, MCP_KV_PATH: `${dir.path}/store.db` } });
  assert.match(onDisk.stderr, /keeps no files.*Unset MCP_KV_PATH/);
});

Deno.test("an address that the platform imposes needs authentication, too", async () => {
  const env = { DENO_SERVE_ADDRESS: "tcp:127.0.0.1:0" };
  const { stderr } = await run({ args: ["--no-stdio"], env });
  assert.match(stderr, /has DENO_SERVE_ADDRESS, so it needs authentication/);
});

Deno.test("--kv-url goes to the hosted store with its token, and reports a refusal", async () => {
  let authorization;
  await using host = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
    authorization = request.headers.get("authorization");
    return new Response("Wrong token", { status: 401 });
  });
  const { code, stderr } = await run({
    args: ["store", "export", "--kv-url", `http://127.0.0.1:${host.addr.port}/connect`],
    env: { MCP_KV_PATH: "", DENO_KV_ACCESS_TOKEN: "ddo_test" },
  });
  assert.deepEqual([code, authorization], [1, "Bearer ddo_test"]);
  assert.match(stderr, /Check MCP_KV_URL and DENO_KV_ACCESS_TOKEN.*Wrong token/);
});

Deno.test("a Deno that is too old is refused", () => {
  for (const version of ["1.46.3", "2.4.4"]) assert.throws(() => requireVersion(version), /2\.5/);
  for (const version of ["2.5.0", "2.10.1", "3.0.0-rc.1"]) requireVersion(version);
});
