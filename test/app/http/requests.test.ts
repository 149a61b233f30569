import assert from "node:assert/strict";
import { request } from "node:http";
import { parse } from "yaml";
import { startHttp } from "../../support/process.ts";
import { openSession, post, post2026, replyOf } from "../../support/wire.ts";

const PING = { id: 1, method: "ping" };
const echo = (text) => ({
  id: 1,
  method: "tools/call",
  params: { name: "echo", arguments: { text } },
});

/** `fetch` will not send another Host. */
function statusWithHost({ port }, host, path = "/mcp") {
  return new Promise((resolve, reject) => {
    const options = {
      host: "127.0.0.1",
      port,
      path,
      method: "OPTIONS",
      headers: { host },
      agent: false,
    };
    request(options, (response) => resolve(response.resume().statusCode)).on("error", reject).end();
  });
}

Deno.test("with no settings", async (t) => {
  await using server = await startHttp();
  const { url, base } = server;

  await t.step("another Host or Origin is refused on every route, and CORS is closed", async () => {
    assert.equal(await statusWithHost(server, "localhost"), 204);
    for (const host of ["evil.example", "localhost.evil.example", "127.0.0.1.evil.example"]) {
      for (const path of ["/mcp", "/health"]) {
        assert.equal(await statusWithHost(server, host, path), 403);
      }
    }
    for (const origin of ["https://evil.example", "null"]) {
      assert.equal((await post(url, PING, { origin })).status, 403);
    }
    const { status, headers } = await post(url, PING, { origin: "http://localhost:5173" });
    assert.deepEqual([
      status,
      headers.get("access-control-allow-origin"),
      headers.get("x-content-type-options"),
    ], [200, null, "nosniff"]);
    assert.equal((await post(url, PING, { "content-type": "text/plain" })).status, 415);
  });

  await t.step("any Accept is served, as JSON where no stream is asked for", async () => {
    for (const accept of ["application/json", "*/*", ""]) {
      const params = { name: "chatter", arguments: { times: 2 }, _meta: { progressToken: 1 } };
      const response = await post(url, { id: 1, method: "tools/call", params }, { accept });
      assert.equal((await response.json()).result.content[0].text, "done");
    }
  });

  await t.step("null for an optional part of a request means that it is absent", async () => {
    const _meta = { progressToken: null, "io.modelcontextprotocol/logLevel": null };
    const params = { name: "chatter", arguments: { times: 1 }, requestState: null, _meta };
    for (
      const response of [
        await post(url, { id: 1, method: "tools/call", params }),
        await post2026(url, "tools/call", params),
      ]
    ) assert.equal((await response.json()).result.content[0].text, "done");
  });

  await t.step("limits hold just above their value, and not just below", async () => {
    const room = 4 * 1024 * 1024 - JSON.stringify({ jsonrpc: "2.0", ...echo("") }).length;
    assert.ok((await replyOf(post(url, echo("x".repeat(room))))).result);
    const big = JSON.stringify({ jsonrpc: "2.0", ...echo("x".repeat(room + 1)) });
    for (const body of [big, ReadableStream.from([new TextEncoder().encode(big)])]) {
      const response = await post(url, "", {}, { body });
      assert.equal(response.status, 413);
      assert.match((await response.json()).error.message, /--max-message-bytes/);
    }
    const nested = (levels) =>
      replyOf(
        post(
          url,
          `{"jsonrpc":"2.0","id":1,"method":"ping","params":{"a":${"[".repeat(levels - 2)}${
            "]".repeat(levels - 2)
          }}}`,
        ),
      );
    assert.deepEqual((await nested(128)).result, {});
    for (const levels of [129, 1_000_000]) {
      assert.match((await nested(levels)).error.message, /--max-nesting is 128/);
    }
  });

  await t.step("a batch is served to 2025-03-26 alone", async () => {
    const batch = JSON.stringify([{ jsonrpc: "2.0", ...echo("a") }, {
      jsonrpc: "2.0",
      method: "notifications/initialized",
    }, { jsonrpc: "2.0", ...PING, id: 2 }]);
    const replies = await replyOf(
      post(url, batch, await openSession(url, { version: "2025-03-26" })),
    );
    assert.deepEqual(replies.map(({ id }) => id), [1, 2]);
    assert.equal((await post(url, batch, await openSession(url))).status, 400);
  });

  await t.step("the server describes itself", async () => {
    assert.deepEqual(await (await fetch(`${base}/health`)).json(), { status: "ok" });
    for (const path of ["/llms.txt", "/.well-known/llms.txt"]) {
      assert.match(
        await (await fetch(base + path)).text(),
        /^# fixture.*`echo`.*`counts:\/\/\{key\}`.*`greet`/s,
      );
    }
    const { paths, components } = parse(
      await (await fetch(`${base}/.well-known/openapi.yaml`)).text(),
    );
    assert.ok(paths["/mcp"].post);
    assert.deepEqual(components.schemas.echo.properties.arguments.required, ["text"]);
    const missing = await fetch(`${base}/nothing`);
    assert.deepEqual([missing.status, missing.headers.get("x-frame-options")], [404, "DENY"]);
    assert.match(await missing.text(), /<h1>Not found/);
  });
});

Deno.test("with HTTP settings", async (t) => {
  const origin = "https://app.example";
  await using server = await startHttp({
    args: [
      "--origin",
      origin,
      "--host",
      "mcp.example",
      "--host=127.0.0.1",
      "--dnsRebinding",
      "-H",
      "X-Team: a, b",
      "--json-response",
    ],
    env: { MCP_HTTP_BEARER_TOKEN: "a-long-enough-test-token" },
  });
  const authorization = "Bearer a-long-enough-test-token";

  await t.step("only the listed hosts and origins pass", async () => {
    assert.deepEqual([
      await statusWithHost(server, "MCP.example:8443"),
      await statusWithHost(server, "localhost"),
    ], [204, 403]);
    assert.equal(
      (await post(server.url, PING, { authorization, origin: "http://localhost:5173" })).status,
      403,
    );
  });

  await t.step(
    "a preflight needs no token, and a 401 shows its challenge to the page",
    async () => {
      const asked = "authorization, mcp-param-region";
      const preflight = await fetch(server.url, {
        method: "OPTIONS",
        headers: { origin, "access-control-request-headers": asked },
      });
      assert.deepEqual([preflight.status, preflight.headers.get("access-control-allow-headers")], [
        204,
        asked,
      ]);
      const { status, headers } = await post(server.url, PING, { origin });
      assert.deepEqual(
        [status, headers.get("access-control-allow-origin"), headers.get("x-team")],
        [401, origin, "a, b"],
      );
      assert.match(
        headers.get("access-control-expose-headers"),
        /Mcp-Session-Id.*WWW-Authenticate/,
      );
    },
  );

  await t.step("--json-response never streams a call", async () => {
    const params = { name: "chatter", arguments: { times: 2 }, _meta: { progressToken: 1 } };
    const response = await post2026(server.url, "tools/call", params, {
      headers: { authorization },
    });
    assert.equal((await response.json()).result.content[0].text, "done");
  });
});
