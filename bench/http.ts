import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { ROOT, tempDir } from "../test/support/process.ts";
import { post, replyOf } from "../test/support/wire.ts";
import { type Case, messageOf, SMALL_CALL } from "./cases.ts";
import { BARE, CONTENDERS, type Era, launch, median, onCore, TOKEN } from "./contenders.ts";
import type { Row } from "./report.ts";

const CONNECTIONS = 32;
const ROUNDS = 3;

export interface Load {
  rate: number;
  p99: number;
}

/** Prepares a case's requests for one server. The function that it gives sends them for a while. */
export async function prepareLoad(
  url: string,
  test: Case,
  era: Era,
  folder: string,
): Promise<(seconds: number) => Promise<Load>> {
  const tokens = test.tokens ?? (test.token ? [TOKEN] : []);
  const headers = {
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
    ...tokens.length > 0 && { authorization: `Bearer ${tokens[0]}` },
  };
  const { name, uri } = test.params(1);
  // One set of headers serves all requests, so where a header repeats the URI, that is fixed too.
  const numberOf = (n: number): number => era === "2026" && uri ? 1 : n;
  const fixed = { ...test, params: (n: number) => test.params(numberOf(n)) };
  const eraHeaders = era === "2025" ? await handshake(url, headers) : {
    "mcp-protocol-version": "2026-07-28",
    "mcp-method": test.method,
    ...(name ?? uri) ? { "mcp-name": name ?? uri } : {},
  };
  const connections = test.connections ?? CONNECTIONS;
  // Enough ids that none comes round again while it is in flight.
  const count = messageOf(test, era, 1).length > 1e6 ? 16 : Math.max(2048, tokens.length);
  const lines = Array.from(
    { length: count },
    (_, i) => [messageOf(fixed, era, i + 1), ...test.expect(numberOf(i + 1))].join("\t"),
  );
  const file = await Deno.makeTempFile({ dir: folder });
  const head = Object.entries({ ...headers, ...eraHeaders }).map((pair) => pair.join(": "));
  await Deno.writeTextFile(file, [tokens.join("\t"), ...head, "", ...lines].join("\n"));

  return async (seconds) => {
    const script = join(ROOT, "bench/load.lua");
    const [command, args] = onCore(1, "wrk", [
      "-t1",
      `-c${connections}`,
      `-d${seconds}s`,
      "--timeout",
      "30s",
      "-s",
      script,
      url,
      "--",
      file,
    ]);
    const { stdout } = await new Deno.Command(command, { args }).output();
    const { wrong, ...load } = JSON.parse(
      new TextDecoder().decode(stdout).trim().split("\n").at(-1)!,
    );
    // Let the server finish what was in flight, so that it takes no time from the next.
    await replyOf(post(url, messageOf(fixed, era, count + 1), { ...headers, ...eraHeaders }));
    await delay(50);
    if (wrong > 0) throw new Error(`${wrong} wrong replies`);
    return load;
  };
}

async function handshake(url: string, headers: object): Promise<object> {
  const params = {
    protocolVersion: "2025-06-18",
    capabilities: {},
    clientInfo: { name: "bench", version: "1" },
  };
  const response = await post(url, { id: 0, method: "initialize", params }, headers);
  await response.text();
  const id = response.headers.get("mcp-session-id");
  const session = {
    "mcp-protocol-version": params.protocolVersion,
    ...id && { "mcp-session-id": id },
  };
  if (id) {
    await (await post(url, { method: "notifications/initialized" }, { ...headers, ...session }))
      .text();
  }
  return session;
}

/** Times one case on every server that speaks the era. They take turns, so noise hits all alike. */
export async function timeHttp(test: Case, era: Era): Promise<Row> {
  await using stack = new AsyncDisposableStack();
  const folder = stack.use(tempDir()).path;
  const contenders = CONTENDERS.filter(({ eras }) => eras.includes(era));
  const bare = test === SMALL_CALL ? [{ name: BARE, file: "bare" }] : [];
  const entries = [];
  for (const { name, file } of [...contenders, ...bare]) {
    const { url } = stack.use(await launch(file, test));
    const send = await prepareLoad(url, test, era, folder);
    const run = (seconds: number): Promise<Load> =>
      send(seconds).catch((error) => {
        throw new Error(`${name}, "${test.name}", ${era}: ${error.message}`);
      });
    await run(1);
    entries.push({ name, run, loads: [] as Load[] });
  }
  for (let round = 0; round < ROUNDS; round++) {
    for (const { run, loads } of entries) loads.push(await run(1));
  }
  const middle = (field: keyof Load): Record<string, number> =>
    Object.fromEntries(
      entries.map(({ name, loads }) => [name, median(loads.map((load) => load[field]))]),
    );
  return { group: `HTTP ${era}`, name: test.name, rates: middle("rate"), p99: middle("p99") };
}
