import { generateKeyPair, UnsecuredJWT } from "jose";
import assert from "node:assert/strict";
import { startIssuer } from "../../support/issuer.ts";
import { until } from "../../support/wait.ts";
import { events, post2026 } from "../../support/wire.ts";
import { bearer, startGuarded } from "./guarded.ts";

const inSeconds = (seconds) => Math.floor(Date.now() / 1000) + seconds;

Deno.test("JWTs", async (t) => {
  await using issuer = await startIssuer();
  await using server = await startGuarded({ args: ["--oauth-issuer", `${issuer.url}/`] });
  const sign = (claims, header) => issuer.sign({ aud: server.url, ...claims }, header);

  await t.step("the challenge leads to the metadata, and that to the issuer", async () => {
    const { challenge } = await server.call();
    const url = `${server.base}/.well-known/oauth-protected-resource`;
    assert.equal(challenge, `Bearer scope="admin notes", resource_metadata="${url}/mcp"`);
    for (const path of ["", "/mcp"]) {
      assert.deepEqual(await (await fetch(url + path)).json(), {
        resource: server.url,
        resource_name: "guarded",
        authorization_servers: [issuer.url],
        scopes_supported: ["admin", "notes"],
        bearer_methods_supported: ["header"],
      });
    }
  });

  await t.step("a caller is the issuer's subject, and * is no scope", async () => {
    const caller = await server.whoIs(await sign({ sub: "local", scope: "notes * b" }));
    assert.deepEqual([caller.id, caller.scopes], [`oauth:${issuer.url}/#local`, ["b", "notes"]]);
    assert.equal((await server.call(await sign({ scope: "*" }), "classified")).status, 403);
    for (const claims of [{ scp: ["notes"] }, { scp: "a notes", aud: ["other", server.url] }]) {
      assert.equal((await server.call(await sign(claims), "classified")).text, "the plans");
    }
  });

  await t.step("each fault is named in the challenge and in the log", async () => {
    const { privateKey } = await generateKeyPair("RS256");
    const good = { iss: issuer.url, aud: server.url, sub: "ada", exp: inSeconds(60) };
    const [head, , signature] = (await sign({})).split(".");
    const cases = [
      [await sign({ exp: inSeconds(-1) }), "expired"],
      [await sign({ exp: inSeconds(-3600) }), "expired"],
      [await sign({ groups: "g".repeat(13_000) }), "longer than 16384 characters"],
      [await sign({ exp: undefined }), "no valid exp"],
      [await sign({ nbf: inSeconds(300) }), "not valid yet"],
      [await sign({ aud: "https://other.test/mcp" }), "wrong audience"],
      [await sign({ aud: undefined }), "wrong audience"],
      [await sign({ iss: "https://other.test" }), "wrong issuer"],
      [await sign({ sub: undefined }), "no sub"],
      [await sign({ cnf: { jkt: "x" } }), "bound to a key"],
      [await sign({}, { key: privateKey }), "wrong signature"],
      [await sign({}, { key: privateKey, kid: "other" }), "does not list"],
      [await sign({}, { alg: "HS256", key: new Uint8Array(32) }), "algorithm"],
      [new UnsecuredJWT(good).encode(), "algorithm"],
      [
        [head, (await sign({ scope: "admin" })).split(".")[1], signature].join("."),
        "wrong signature",
      ],
      [`x${await sign({})}`, "malformed"],
      ["a.b.c", "not known"],
    ];
    for (const [token, cause] of cases) {
      const logged = server.log.length;
      const { status, challenge } = await server.call(token);
      assert.equal(status, 401, cause);
      assert.match(challenge, new RegExp(`invalid_token.*${cause}.*resource_metadata`));
      await until(
        () => server.log.slice(logged).some((line) => line.cause?.includes(cause)),
        cause,
      );
      assert.ok(!server.stderr.includes(token));
    }
  });

  await t.step("a new key is picked up", async () => {
    await issuer.addKey("second");
    const token = await sign({}, { kid: "second" });
    await until(async () => (await server.call(token)).status === 200);
  });

  await t.step("expiry ends a listener, and lets a call that has begun finish", async () => {
    const token = await sign({ exp: inSeconds(3) });
    const held = server.call(token, "hold");
    const params = { notifications: { toolsListChanged: true } };
    const listener = await post2026(server.url, "subscriptions/listen", params, {
      headers: bearer(token),
    });
    assert.equal((await Array.fromAsync(events(listener))).length, 1);
    assert.match((await server.call(token)).challenge, /expired/);
    await server.call(await sign({}), "release");
    assert.equal((await held).text, "released");
  });
});

Deno.test("an OpenID issuer with a path, an audience and mapClaims", async (t) => {
  const document = "/realms/a/.well-known/openid-configuration";
  await using issuer = await startIssuer({ path: "/realms/a", document });
  issuer.isDown = true;
  await using server = await startGuarded({
    hooks: "groups",
    args: [
      "--oauth-issuer",
      issuer.url,
      "--oauth-audience",
      "api://notes",
      "--oauth-scopes",
      "a b",
    ],
    env: { MCP_PUBLIC_BASE_URL: "https://mcp.test/" },
  });
  const sign = (groups) => issuer.sign({ aud: "api://notes", scope: "admin", groups });

  await t.step("while the issuer is down the answer is 503, and then it recovers", async () => {
    const token = await sign(["notes"]);
    assert.equal((await server.call(token)).status, 503);
    await until(() => server.stderr.includes(`issuer ${issuer.url} cannot be read`));
    issuer.isDown = false;
    await until(async () => (await server.call(token)).status === 200);
  });

  await t.step("the hook decides the scopes, and who gets in", async () => {
    assert.deepEqual((await server.whoIs(await sign(["notes", "*"]))).scopes, ["notes"]);
    assert.deepEqual((await server.whoIs(await sign(["root"]))).scopes, ["*"]);
    const { challenge } = await server.call(await sign([]));
    assert.match(challenge, /not allowed.*scope="a b", resource_metadata="https:\/\/mcp.test\/\./);
  });
});
