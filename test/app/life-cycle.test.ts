import assert from "node:assert/strict";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { openClient } from "../support/clients.ts";
import { launchOptions, run, spawn, startHttp, tempDir } from "../support/process.ts";
import { until } from "../support/wait.ts";
import { post2026, replyOf } from "../support/wire.ts";

const call = async (url, name, args) =>
  (await replyOf(post2026(url, "tools/call", { name, arguments: args }))).result.content[0].text;
const line = (id, name, args) =>
  `${
    JSON.stringify({ jsonrpc: "2.0", id, method: "tools/call", params: { name, arguments: args } })
  }\n`;
const repliesOf = ({ stdout }) => stdout.split("\n").slice(0, -1).map((text) => JSON.parse(text));

async function type({ child }, text) {
  const writer = child.stdin.getWriter();
  await writer.write(new TextEncoder().encode(text));
  writer.releaseLock();
}

Deno.test("50 increments from two processes on one file add 50, and survive a restart", async () => {
  using dir = tempDir();
  {
    const open = (era) => openClient({ era, launch: { dir: dir.path } });
    const clients = await Promise.all([open("2025"), open("2026")]);
    await using _a = clients[0], _b = clients[1];
    const results = await Promise.all(
      Array.from({ length: 50 }, (_, i) => clients[i % 2].call("count")),
    );
    assert.deepEqual(
      results.map(({ text }) => Number(text)).sort((a, b) => a - b),
      Array.from({ length: 50 }, (_, i) => i + 1),
    );
  }
  await using server = await startHttp({ dir: dir.path });
  assert.equal(await call(server.url, "count"), "51");
});

for (const signal of ["SIGINT", "SIGTERM"]) {
  Deno.test(`${signal} drains calls, stops services and flushes the log`, async () => {
    await using server = await startHttp({ args: ["--max-drain-ms", "2000"] });
    await call(server.url, "print");
    const [short, endless] = [
      call(server.url, "wait", { ms: 600 }),
      call(server.url, "wait", { ms: 40_000 }),
    ];
    await until(() => server.stderr.split("waiting").length === 3);
    assert.equal(await server.stop(signal), 0);
    assert.equal(await short, "waited");
    assert.match(await endless, /outcome is unknown/);
    assert.match(server.stderr, /aborted.*pool closed/s);
    assert.deepEqual(
      server.log.filter(({ tool }) => tool === "wait").map(({ outcome }) => outcome),
      ["ok", "interrupted"],
    );
  });
}

Deno.test("a bad start gives one line and a failing exit code", async () => {
  using taken = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  using dir = tempDir();
  for (
    const [options, expected] of [
      [{ args: ["--port", `${taken.addr.port}`] }, /Port \d+ is in use/],
      [{ args: ["--port", "http"] }, /MCP_PORT.*got "http"/],
      [{ args: ["--prot", "1"] }, /Unknown flag --prot/],
      [{ args: ["-p", "0", "-n", "0.0.0.0"] }, /authentication/],
      [{ args: ["-p", "0", "--public-base-url", "https://mcp.example"] }, /authentication/],
      [{ args: ["--tls-cert", "cert.pem"] }, /both --tls-cert and --tls-key/],
      [
        { dir: dir.path, denoArgs: ["-RNE"] },
        new RegExp(`Missing permission: --allow-write=.*mcp-test`),
      ],
      [
        { dir: dir.path, env: { MCP_KV_PATH: join(dir.path, "empty.env", "x.db") } },
        /store at .* cannot be opened/,
      ],
    ]
  ) {
    const { code, stderr, stdout } = await run(options);
    assert.match(stderr, expected);
    assert.deepEqual([code, stdout, stderr.trimEnd().split("\n").length], [1, "", 1], stderr);
  }
});

Deno.test("the log names each call's caller and arguments, and hides values and secrets", async () => {
  await using server = await startHttp({ env: { FIXTURE_SECRET: "sk-very-secret" } });
  await call(server.url, "echo", { text: "private words", "line\nbreak": 1 });
  const shown = await call(server.url, "throw");
  await server.stop();
  const { time, ms, ...entry } = server.log.find(({ tool }) => tool === "echo");
  assert.deepEqual(entry, {
    level: "info",
    message: "call",
    tool: "echo",
    caller: "local",
    outcome: "error",
    arguments: ["text", "line\nbreak"],
  });
  assert.ok(Date.parse(time) > 0 && ms >= 0);
  const { reference, cause } = server.log.find(({ level }) => level === "error");
  assert.ok(shown.includes(reference) && !shown.includes("postgres"));
  assert.match(cause, /postgres:\/\/app:\*\*\*@db with \*\*\*/);
  assert.doesNotMatch(server.stderr, /private words|hunter2|sk-very-secret/);
});

Deno.test("stdio carries messages alone, survives bad lines, and ends with its input", async () => {
  await using server = spawn({ stdin: "piped", cwd: "/", args: ["--max-message-bytes", "1000"] });
  const tooBig = line(3, "echo", { text: "x".repeat(600_000) });
  await type(
    server,
    `\uFEFF${line(1, "print").replace("\n", "\r\n")}\nnot json\n${tooBig}${
      line(4, "wait", { ms: 100 }).trim()
    }`,
  );
  await server.child.stdin.close();
  assert.equal(await server.exited, 0);
  const replies = new Map(
    repliesOf(server).map(({ id, result, error }) => [id, result?.content[0].text ?? error.code]),
  );
  assert.deepEqual(replies, new Map([[1, "pool"], [null, -32700], [3, -32600], [4, "waited"]]));
  assert.match(server.stderr, /noise from console.*noise from Deno.*noise from process/s);
  assert.doesNotMatch(server.stderr, /Listening/);
});

Deno.test("a stdio client that stops reading holds up no one, and then gets every reply", async () => {
  using dir = tempDir();
  const { command, args, env } = launchOptions({ dir: dir.path, args: ["--port", "0"] });
  const pipes = { stdin: "piped", stdout: "piped", stderr: "piped" };
  const child = new Deno.Command(command, { args, env, ...pipes }).spawn();
  const linesOf = (stream) => createInterface(Readable.fromWeb(stream))[Symbol.asyncIterator]();
  const url = JSON.parse((await linesOf(child.stderr).next()).value).url;
  const reader = child.stdout.getReader();
  for (let id = 1; id <= 10; id++) {
    await type({ child }, line(id, "whoami"));
    await reader.read();
  }
  reader.releaseLock();
  const ids = Array.from({ length: 50 }, (_, i) => 100 + i);
  await type({ child }, ids.map((id) => line(id, "echo", { text: "x".repeat(50_000) })).join(""));
  assert.equal(await call(url.replace("localhost", "127.0.0.1"), "wait", { ms: 50 }), "waited");
  const replies = linesOf(child.stdout);
  for (const id of ids) assert.equal(JSON.parse((await replies.next()).value).id, id);
  await child.stdin.close();
  assert.equal((await child.status).code, 0);
});

Deno.test("with no input at all, as under systemd, the server goes on", async () => {
  await using server = spawn({ args: ["--port", "0"] });
  const { url } = await until(() => server.log.find(({ message }) => message === "Listening"));
  assert.equal(await call(url.replace("localhost", "127.0.0.1"), "wait", { ms: 300 }), "waited");
  assert.equal(server.code, undefined);
});

Deno.test("a host that speaks late is served, whether or not the default port was free", async () => {
  await using first = spawn({ stdin: "piped" });
  await using second = spawn({ stdin: "piped" });
  for (const server of [first, second]) {
    await until(() => /Listening|is in use/.test(server.stderr));
  }
  assert.match(first.stderr + second.stderr, /is in use/);
  for (const server of [first, second]) {
    await type(server, line(1, "whoami"));
    await until(() => server.stdout.includes("local"));
  }
  if (!/Listening/.test(first.stderr + second.stderr)) return; // Some other program has the port.
  await until(() => {
    try {
      Deno.listen({ hostname: "127.0.0.1", port: 3001 }).close();
      return true;
    } catch {
      return false;
    }
  }, "the port to be given up");
});
