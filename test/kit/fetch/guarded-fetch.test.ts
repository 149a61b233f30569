// Every connection here is to a server that the test starts. 127.0.0.1 stands for a public address,
// and its IPv6 spelling, which reaches the same servers, for a private one.
import assert from "node:assert/strict";
import { createServer } from "node:net";
import { join } from "node:path";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { z } from "zod";
import { guardedFetch } from "../../../src/kit/fetch/guarded-fetch.ts";
import { isAllowedHost, isPublicAddress } from "../../../src/kit/fetch/public-address.ts";
import { limitsWith } from "../../../src/kit/limits.ts";
import { tool } from "../../../src/kit/mod.ts";
import { connect } from "../../../src/kit/testing.ts";
import { ROOT, tempDir } from "../../support/process.ts";
import { findProgram, testWith } from "../../support/programs.ts";
import { until } from "../../support/wait.ts";

const PUBLIC = { address: "127.0.0.1", family: 4 };
const PRIVATE = { address: "::ffff:127.0.0.1", family: 6 };

function get(url, init, rules) {
  return guardedFetch(url, init, {
    allowHosts: [],
    signal: new AbortController().signal,
    limits: limitsWith({ maxFetchBytes: 100_000 }),
    resolve: (name) => Promise.resolve(name.startsWith("inner.") ? [PRIVATE] : [PUBLIC]),
    isPublic: (address) => address === PUBLIC.address,
    ...rules,
  });
}

/** Echoes a request, or redirects it, or streams without end. */
function startSite(tls) {
  const site = { hits: [], streams: 0 };
  const server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, ...tls, onListen() {} },
    async (request) => {
      const { pathname, searchParams: query } = new URL(request.url);
      site.hits.push(pathname);
      if (pathname === "/go" || pathname === "/loop") {
        const headers = { location: query.get("to") ?? "/loop" };
        return new Response(null, { status: Number(query.get("status") ?? 302), headers });
      }
      if (pathname === "/endless") {
        site.streams++;
        const start = (controller) => controller.enqueue(new Uint8Array(10));
        return new Response(new ReadableStream({ start, cancel: () => void site.streams-- }));
      }
      if (pathname === "/packed") {
        const pack = { gzip: gzipSync, br: brotliCompressSync }[query.get("as")];
        const body = pack("a".repeat(Number(query.get("size"))));
        return new Response(body, { headers: { "content-encoding": query.get("as") } });
      }
      const { method, headers } = request;
      return Response.json({ method, body: await request.text(), ...Object.fromEntries(headers) });
    },
  );
  return Object.assign(site, {
    port: server.addr.port,
    at: (host, path = "/") => `http://${host}:${server.addr.port}${path}`,
    [Symbol.asyncDispose]: () => server.shutdown(),
  });
}

Deno.test("only addresses on the public internet count as public", () => {
  const reserved = `0.0.0.0 10.1.2.3 100.64.0.1 127.9.9.9 169.254.1.1 172.16.0.1 192.0.0.8 192.0.2.1
    192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 168.63.129.16 :: ::1 ::ffff:10.0.0.1
    ::10.0.0.1 64:ff9b::a00:1 2002:a00:1:: 2001::1 2001:db8::1 fc00::1 fe80::1%eth0 fec0::1 ff02::1 x`;
  assert.deepEqual(reserved.split(/\s+/).filter(isPublicAddress), []);
  assert.ok(["93.184.215.14", "172.32.0.1", "2606:2800::1"].every(isPublicAddress));
});

Deno.test("an allowed host matches by its whole name, and by its port if it has one", () => {
  for (
    const [host, url, expected] of [
      ["DB.internal", "https://db.internal:9/x", true],
      ["db.internal", "http://db.internal.example/", false],
      ["db.internal", "http://db.internal@other.example/", false],
      ["db.internal:8080", "http://db.internal:8081/", false],
      ["db.internal:443", "https://db.internal/", true],
      ["https://db.internal/api", "http://db.internal/", false],
      ["[fd00::1]", "http://[fd00:0::1]:5/", true],
      ["", "http://db.internal/", false],
    ]
  ) assert.equal(isAllowedHost(new URL(url), [host]), expected, `${host} and ${url}`);
});

Deno.test("guardedFetch", async (t) => {
  await using site = startSite();
  const go = (to, status = 302) => site.at("a.test", `/go?${new URLSearchParams({ to, status })}`);

  await t.step("refuses loopback however it is spelled, and sends nothing", async () => {
    const hosts = ["127.0.0.1", "127.1", "0x7f.1", "2130706433", "[::ffff:127.0.0.1]", "a.test"];
    for (const host of hosts) {
      await assert.rejects(get(site.at(host), {}, { isPublic: undefined }), /not a public address/);
    }
    const resolve = () => Promise.resolve([PUBLIC, PRIVATE]);
    await assert.rejects(get(site.at("a.test"), {}, { resolve }), /not a public address/);
    assert.deepEqual(site.hits, []);
  });

  await t.step("checks each redirect", async () => {
    await assert.rejects(get(go(site.at("inner.test", "/secret"))), /inner.test is not a public/);
    await assert.rejects(get(go("data:text/plain,hi")), /Only http and https/);
    assert.deepEqual(site.hits, ["/go", "/go"]);
    await assert.rejects(get(site.at("a.test", "/loop")), /redirects more often/);
    await assert.rejects(get(go("/"), { redirect: "error" }), /redirects more often/);
    assert.equal((await get(go("/"), { redirect: "manual" })).status, 302);
  });

  await t.step("connects to the address that it checked, and resolves once", async () => {
    const asked = [];
    const resolve = (name) => Promise.resolve((asked.push(name), [PUBLIC]));
    const response = await get(new Request(site.at("a.test", "/#top")), undefined, { resolve });
    assert.equal((await response.json()).host, `a.test:${site.port}`);
    assert.deepEqual([asked, response.url], [["a.test"], site.at("a.test")]);
  });

  await t.step("keeps credentials within their origin", async () => {
    const headers = { authorization: "a", cookie: "b", "x-api-key": "c", accept: "d" };
    const seen = async (to) => {
      const response = await get(go(to), { headers });
      assert.ok(response.redirected);
      const echo = await response.json();
      return Object.keys(headers).map((name) => echo[name]).join("");
    };
    assert.equal(await seen("/"), "abcd");
    assert.equal(await seen(site.at("b.test")), "d");
    assert.equal(await seen(site.at("b.test", `/go?to=${site.at("a.test")}`)), "d");
  });

  await t.step("sends bodies, and follows redirects with them as fetch does", async () => {
    const sent = async (url, init) => {
      const { method, body } = await (await get(url, { body: "héllo", ...init })).json();
      return `${method} ${body}`;
    };
    assert.equal(await sent(site.at("a.test"), { method: "DELETE" }), "DELETE héllo");
    assert.equal(await sent(go("/", 307), { method: "POST" }), "POST héllo");
    assert.equal(await sent(go("/", 302), { method: "POST" }), "GET ");
    assert.equal(await sent(go("/", 303), { method: "PUT" }), "GET ");
    const headers = { "content-length": "1", "transfer-encoding": "chunked", host: "inner.test" };
    const echo = await (await get(site.at("a.test"), { method: "PUT", body: "abc", headers }))
      .json();
    assert.deepEqual([echo.body, echo.host], ["abc", `a.test:${site.port}`]);
  });

  for (const [route, allowHosts] of [["pinned", []], ["allowed", ["127.0.0.1"]]]) {
    await t.step(`${route}: caps what a reply unpacks to, and stops at an abort`, async () => {
      const from = (path, init) => get(site.at("127.0.0.1", path), init, { allowHosts });
      for (const as of ["gzip", "br"]) {
        assert.equal((await (await from(`/packed?as=${as}&size=100000`)).text()).length, 100_000);
        const tooLarge = await from(`/packed?as=${as}&size=100001`);
        await assert.rejects(tooLarge.text(), /--max-fetch-bytes is 100000/);
      }
      const controller = new AbortController();
      const text = (await from("/endless", { signal: controller.signal })).text();
      controller.abort(new Error("enough"));
      await assert.rejects(text, /enough/);
      await until(() => site.streams === 0);
    });
  }

  await t.step("does not wait for a name past its deadline", async () => {
    const rules = { resolve: () => new Promise(() => {}), signal: AbortSignal.timeout(10) };
    await assert.rejects(get(site.at("a.test"), {}, rules), { name: "TimeoutError" });
    const resolve = () => Promise.reject(new Error("ENOTFOUND"));
    await assert.rejects(get(site.at("a.test"), {}, { resolve }), /could not be resolved/);
  });
});

Deno.test("a broken reply is an error, never a hang or a short body", async () => {
  for (
    const reply of [
      "",
      "nonsense\r\n\r\n",
      "HTTP/1.1 099 Odd\r\ncontent-length: 0\r\n\r\n",
      "HTTP/1.1 101 Switching\r\nconnection: upgrade\r\nupgrade: x\r\n\r\n",
      "HTTP/1.1 200 OK\r\ncontent-length: 10\r\n\r\nshort",
      "HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n2\r\nab\r\n",
      "HTTP/1.1 200 OK\r\ncontent-encoding: gzip\r\ncontent-length: 5\r\n\r\nplain",
    ]
  ) {
    await using server = createServer((socket) => socket.once("data", () => socket.end(reply)));
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    const text = get(`http://a.test:${server.address().port}/`).then((it) => it.text());
    await assert.rejects(text, Error, reply);
  }
});

Deno.test("ctx.fetch", async (t) => {
  await using site = startSite();
  await using other = startSite();
  const fetcher = (name, options, read = (response) => response.text()) =>
    tool({
      name,
      description: name,
      access: "open",
      input: z.object({ url: z.string() }),
      run: async ({ url }, ctx) => await read(await ctx.fetch(url)),
      ...options,
    });
  const allowHosts = [`127.0.0.1:${site.port}`];
  await using mcp = await connect([
    fetcher("any"),
    fetcher("inner", { allowHosts }),
    fetcher("hasty", { allowHosts, timeoutMs: 200 }),
    fetcher("status", { allowHosts }, ({ status }) => String(status)),
    fetcher("outer", { allowHosts, run: async (args, ctx) => (await ctx.call("any", args), "") }),
  ]);
  const call = async (name, url) => (await mcp.call(name, { url })).text;

  await t.step("an allowed host is for one feature, and for that host alone", async () => {
    const url = site.at("127.0.0.1");
    assert.match(await call("inner", url), /"method":"GET"/);
    for (const name of ["any", "outer"]) assert.match(await call(name, url), /not a public/);
    assert.match(await call("inner", `${url}go?to=${other.at("127.0.0.1")}`), /not a public/);
    assert.deepEqual([site.hits, other.hits], [["/", "/go"], []]);
  });

  await t.step("a connection ends with the call, at its deadline or before", async () => {
    assert.match(await call("hasty", site.at("127.0.0.1", "/endless")), /ran out of time/);
    assert.equal(await call("status", site.at("127.0.0.1", "/endless")), "200");
    await until(() => site.streams === 0);
  });
});

const openssl = findProgram("openssl");
testWith("openssl", openssl, "TLS is checked against the name, and no proxy is used", async () => {
  using dir = tempDir();
  const [cert, key] = [join(dir.path, "cert.pem"), join(dir.path, "key.pem")];
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=a.test " +
    "-addext subjectAltName=DNS:a.test -addext basicConstraints=CA:FALSE";
  await new Deno.Command(openssl, { args: [...request.split(" "), "-out", cert, "-keyout", key] })
    .output();
  await using site = startSite({
    cert: Deno.readTextFileSync(cert),
    key: Deno.readTextFileSync(key),
  });
  await using proxy = startSite();
  await assert.rejects(get(`https://a.test:${site.port}/`), /fetch failed/);

  const script = `
    import { guardedFetch } from "./src/kit/fetch/guarded-fetch.ts";
    const rules = { allowHosts: [], signal: AbortSignal.timeout(20000), limits: { maxFetchBytes: 1e6 },
      resolve: async () => [${JSON.stringify(PUBLIC)}], isPublic: () => true };
    for (const name of ["a", "b"]) {
      const response = guardedFetch("https://" + name + ".test:${site.port}/", {}, rules);
      console.log(await response.then((it) => it.json()).then((it) => it.method, (e) => e.cause.code));
    }`;
  const env = {
    NODE_EXTRA_CA_CERTS: cert,
    NODE_USE_ENV_PROXY: "1",
    HTTPS_PROXY: proxy.at("127.0.0.1"),
  };
  const { stdout, stderr } = await new Deno.Command(Deno.execPath(), {
    args: ["eval", script],
    cwd: ROOT,
    env,
  }).output();
  const decoder = new TextDecoder();
  assert.equal(
    decoder.decode(stdout),
    "GET\nERR_TLS_CERT_ALTNAME_INVALID\n",
    decoder.decode(stderr),
  );
  assert.deepEqual([site.hits, proxy.hits], [["/"], []]);
});

Deno.test("odd replies that fetch takes are taken, from public and allowed hosts", async () => {
  const heads = {
    "/denied": "999 Denied",
    "/empty": "200 OK\r\ncontent-encoding: gzip",
    "/cookies": `200 OK\r\nset-cookie: a=${"b".repeat(30_000)}`,
  };
  const server = createServer((socket) =>
    socket.once("data", (data) => {
      const head = heads[String(data).split(" ")[1]];
      socket.end(`HTTP/1.1 ${head}\r\nconnection: close\r\ncontent-length: 0\r\n\r\n`);
    })
  );
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  await using _ = { [Symbol.asyncDispose]: () => new Promise((resolve) => server.close(resolve)) };
  for (const allowHosts of [[], ["127.0.0.1"]]) {
    for (const [path, head] of Object.entries(heads)) {
      const url = `http://127.0.0.1:${server.address().port}${path}`;
      const response = await get(url, {}, { allowHosts });
      assert.deepEqual([response.status, await response.text()], [parseInt(head), ""]);
    }
  }
});

Deno.test("a range is asked for without compression", async () => {
  await using site = startSite();
  const response = await get(site.at("a.test"), { headers: { range: "bytes=5-9" } });
  assert.equal((await response.json())["accept-encoding"], "identity");
});
