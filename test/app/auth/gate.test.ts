import assert from "node:assert/strict";
import { clientAddress } from "../../../src/app/auth/client-address.ts";
import { RateLimit } from "../../../src/app/auth/rate-limit.ts";
import { run } from "../../support/process.ts";
import { until } from "../../support/wait.ts";
import { post } from "../../support/wire.ts";
import { bearer, main, startGuarded, TASKS } from "./guarded.ts";

async function statusOf(response) {
  await (await response).body?.cancel();
  return (await response).status;
}

async function statuses(count, send) {
  const all = [];
  for (let i = 0; i < count; i++) all.push((await send(i)).status);
  return all;
}

Deno.test("a server that strangers could reach does not start without authentication", async () => {
  for (
    const [args, message] of [
      [["--public-base-url", "https://mcp.test"], /has a public URL.*token add/],
      [["--hostname", "0.0.0.0"], /listens on 0.0.0.0/],
      [["--trust-proxy"], /--trust-proxy/],
      [["--require-http-auth"], /--require-http-auth/],
      [["--oauth-audience", "api"], /Set --oauth-issuer/],
      [["--oauth-issuer", "http://issuer.test"], /must be https/],
    ]
  ) {
    const { code, stderr } = await run({ main, args: ["--no-stdio", "--port", "0", ...args] });
    assert.equal(code, 1);
    assert.match(stderr, message);
  }
});

Deno.test("with no authentication", async (t) => {
  await using server = await startGuarded({ args: ["--rate-limit", "1"] });

  await t.step("the local user has no rate limit, and their tasks resume", async () => {
    await server.call(undefined, "release");
    assert.equal(JSON.parse((await server.call(undefined, "classified-job")).text).id, "local");
  });

  await t.step("a forwarded request is not the local user's", async () => {
    const link = await server.linkFor();
    for (const name of ["X-Forwarded-For", "Forwarded", "X-Real-IP", "X-Forwarded-Host", "Via"]) {
      const headers = { [name]: "127.0.0.1" };
      const { status, error } = await server.call(undefined, "whoami", { headers });
      assert.deepEqual([status, error.message.includes(name.toLowerCase())], [403, true]);
      for (const url of [link, `${server.base}/llms.txt`]) {
        assert.equal(await statusOf(fetch(url, { headers })), 403);
      }
    }
    assert.equal(await statusOf(fetch(link)), 200);
  });
});

Deno.test("verifyToken, beside the one bearer token", async (t) => {
  const args = ["--http-bearer-token", "a fixed secret", "--origin", "https://app.test"];
  await using server = await startGuarded({ hooks: "vendor", args });

  await t.step("is asked once for many requests, and its callers are its own", async () => {
    const [ada] = await Promise.all([1, 2, 3].map(() => server.whoIs("key-ada")));
    assert.deepEqual(ada, { id: "hook:ada", scopes: ["notes"], claims: { plan: "pro" } });
    const headers = { authorization: "bEARER   key-ada" };
    assert.equal(await (await fetch(`${server.base}/me`, { headers })).text(), "hook:ada");
    assert.equal((await server.whoIs("a fixed secret")).id, "bearer-token");
    await until(() => server.log.some(({ caller }) => caller === "bearer-token"));
    assert.equal(server.stderr.match(/asked the vendor/g).length, 1);
    assert.deepEqual(await server.whoIs("key-root"), {
      id: "hook:local",
      scopes: ["*"],
      claims: {},
    });
  });

  await t.step("refuses with 401, or with 503 if it cannot tell, and logs no token", async () => {
    const tokens = [undefined, "key-nobody", "key-old", "key-outage", "key-nameless"];
    assert.deepEqual(await statuses(5, (i) => server.call(tokens[i])), [401, 401, 401, 503, 503]);
    assert.equal(await statusOf(fetch(`${server.base}/me`)), 401);
    await until(() => server.stderr.includes("needs an id"));
    assert.match(server.stderr, /The vendor is down/);
    assert.doesNotMatch(server.stderr, /key-(nobody|old|outage)/);
  });

  await t.step("takes a token from the Authorization header alone", async () => {
    const ping = { id: 1, method: "ping" };
    assert.equal(await statusOf(post(`${server.url}?access_token=key-ada`, ping)), 401);
    for (const authorization of ["key-ada", "Basic key-ada", "Bearer", ""]) {
      assert.equal(await statusOf(post(server.url, ping, { authorization })), 401);
    }
  });

  await t.step("a browser can make its preflight, and read the challenge", async () => {
    const headers = { origin: "https://app.test" };
    assert.equal(await statusOf(fetch(server.url, { method: "OPTIONS", headers })), 204);
    const refused = await server.call(undefined, "whoami", { headers });
    assert.equal(refused.status, 401);
    assert.match(refused.headers.get("access-control-expose-headers"), /WWW-Authenticate/);
  });

  await t.step("refreshCaller has the last word on a task", async () => {
    await server.call("key-ada", "release");
    const { text } = await server.call("key-ada", "classified-job");
    assert.deepEqual(JSON.parse(text).scopes, ["fresh", "notes"]);
    const { taskId } =
      (await server.call("key-root", "classified-job", { capabilities: TASKS })).result;
    const look = () => server.send("key-root", "tasks/get", { taskId }, { capabilities: TASKS });
    const { message } = await until(async () => (await look()).result.error);
    assert.match(message, /no longer has access/);
  });
});

Deno.test("rate limits", async (t) => {
  const args = ["--rate-limit", "5", "--max-failed-sign-ins", "2"];
  await using direct = await startGuarded({ hooks: "vendor", args });
  await using proxied = await startGuarded({ hooks: "vendor", args: [...args, "--trust-proxy"] });
  const guess = (server, forwarded) =>
    server.call("key-guess", "whoami", { headers: { "x-forwarded-for": forwarded } });

  await t.step("count each caller apart, and each message of a batch", async () => {
    const batch = (size) => {
      const pings = Array.from(
        { length: size },
        (_, id) => ({ jsonrpc: "2.0", id, method: "ping" }),
      );
      return statusOf(post(proxied.url, JSON.stringify(pings), bearer("key-ada")));
    };
    assert.deepEqual([await batch(3), await batch(3)], [200, 429]);
    assert.deepEqual(await statuses(5, () => proxied.call("key-root")), Array(5).fill(200));
    const { status, headers, error } = await proxied.call("key-root");
    assert.equal(status, 429);
    assert.match(headers.get("retry-after"), /^[1-6]?\d$/);
    assert.match(error.message, /--rate-limit is 5/);
  });

  await t.step(
    "failed sign-ins lock out neither a valid caller nor one who must sign in",
    async () => {
      assert.deepEqual(await statuses(4, (i) => guess(direct, `192.0.2.${i}`)), [
        401,
        401,
        429,
        429,
      ]);
      assert.ok((await guess(direct, "")).headers.has("retry-after"));
      const tokens = ["key-ada", "key-old", undefined];
      assert.deepEqual(await statuses(3, (i) => direct.call(tokens[i])), [200, 401, 401]);
      await until(() => direct.log.some(({ caller }) => caller === "hook:ada"));
      const failures = direct.log.filter(({ message }) => message === "A sign-in failed");
      assert.deepEqual(failures.map(({ address }) => address), ["127.0.0.1", "127.0.0.1"]);
    },
  );

  await t.step("behind a trusted proxy, the address is the one that the proxy saw", async () => {
    const spoofed = (i) => guess(proxied, `192.0.2.${i}, 198.51.100.1`);
    assert.deepEqual(await statuses(3, spoofed), [401, 401, 429]);
    assert.equal((await guess(proxied, "198.51.100.2")).status, 401);
  });
});

Deno.test("an allowance comes back after the wait that was named", () => {
  let now = 0;
  const limit = new RateLimit(2, () => now);
  assert.equal(limit.take("a", 2), 0);
  now = 20_500;
  assert.deepEqual([limit.take("a"), limit.take("b")], [40, 0]);
  now += 40_000;
  assert.equal(limit.take("a", 2), 0);
});

Deno.test("an address is read as proxies write it", () => {
  const info = { remoteAddr: { hostname: "::ffff:127.0.0.1" } };
  for (
    const [header, address] of [
      ["192.0.2.1:4711", "192.0.2.1"],
      ["[2001:db8:0:1::5]:4711", "2001:db8:0:1::/64"],
      ["2001:DB8:0:1:a:b:c:d", "2001:db8:0:1::/64"],
      ["fe80::1%eth0", "fe80::/64"],
      ["unknown", "127.0.0.1"],
      ["", "127.0.0.1"],
    ]
  ) {
    const request = { headers: new Headers({ "x-forwarded-for": header }) };
    assert.equal(clientAddress(request, info, true), address);
  }
});
