import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { ROOT, tempDir } from "../test/support/process.ts";
import { type Case, list, messageOf } from "./cases.ts";
import {
  CONTENDERS,
  type Era,
  KIT,
  launch,
  median,
  residentMb,
  type Running,
} from "./contenders.ts";
import type { Figure, Row } from "./report.ts";

const IN_FLIGHT = 32;
const encoder = new TextEncoder();

/** Sends lines to a server, and waits for a number of replies. */
function talkTo({ child }: Running): (lines: string[], replies?: number) => Promise<string[]> {
  const writer = child.stdin.getWriter();
  const reader = child.stdout.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  return async (lines, replies = lines.length) => {
    const written = writer.write(encoder.encode(`${lines.join("\n")}\n`));
    const received: string[] = [];
    while (received.length < replies) {
      const { value } = await reader.read();
      if (value === undefined) throw new Error("The server closed its output.");
      const parts = (rest + value).split("\n");
      rest = parts.pop()!;
      received.push(
        ...parts.filter((line) => line.includes('"result"') || line.includes('"error"')),
      );
    }
    await written;
    return received;
  };
}

async function handshake(talk: ReturnType<typeof talkTo>): Promise<void> {
  const params = {
    protocolVersion: "2025-06-18",
    capabilities: {},
    clientInfo: { name: "bench", version: "1" },
  };
  await talk([JSON.stringify({ jsonrpc: "2.0", id: 0, method: "initialize", params })]);
  await talk([JSON.stringify({ jsonrpc: "2.0", method: "notifications/initialized" })], 0);
}

export async function timeStdio(test: Case, era: Era, inFlight = IN_FLIGHT): Promise<Row> {
  await using stack = new AsyncDisposableStack();
  const lines = Array.from({ length: inFlight }, (_, i) => messageOf(test, era, i + 1));
  const expected = lines.map((_, i) => test.expect(i + 1)[0]);
  const entries = [];
  for (
    const { name, file } of CONTENDERS.filter(({ stdio, eras }) => stdio && eras.includes(era))
  ) {
    const talk = talkTo(stack.use(await launch(file, { ...test, stdio: true })));
    if (era === "2025") await handshake(talk);
    const run = async (): Promise<number> => {
      const start = performance.now();
      let count = 0;
      for (; performance.now() - start < 700; count += inFlight) {
        for (const reply of await talk(lines)) {
          const id = Number(reply.match(/"id":(\d+)/)?.[1]);
          if (!reply.includes(expected[id - 1])) {
            throw new Error(
              `${name} replied ${reply.slice(0, 200)}`,
            );
          }
        }
      }
      return count / (performance.now() - start) * 1000;
    };
    await run();
    entries.push({ name, run, rates: [] as number[] });
  }
  for (let round = 0; round < 3; round++) {
    for (const { run, rates } of entries) rates.push(await run());
  }
  const rates = Object.fromEntries(entries.map(({ name, rates }) => [name, median(rates)]));
  return {
    group: `stdio ${era}`,
    name: `${test.name}${inFlight === 1 ? ", one at a time" : ""}`,
    rates,
  };
}

/** From spawn to the first tool list: this project's own `main.ts`, and each peer with ten tools. */
export async function timeStartUp(): Promise<Figure[]> {
  const entries = CONTENDERS.filter(({ stdio }) => stdio).map((one) => ({
    ...one,
    ms: [] as number[],
    mb: 0,
  }));
  // The first round is not counted. It makes the store, which every later launch finds.
  using dir = tempDir();
  const env = { MCP_KV_PATH: dir.path };
  for (let round = 0; round < 22; round++) {
    for (const entry of entries) {
      const main = entry.name === KIT ? join(ROOT, "main.ts") : undefined;
      await using server = await launch(entry.file, { stdio: true, tools: 10, main, env });
      const talk = talkTo(server);
      await handshake(talk);
      const [reply] = await talk([messageOf(list(10), "2025", 1)]);
      if (!reply.includes('"tools":[')) {
        throw new Error(`${entry.name} replied ${reply.slice(0, 200)}`);
      }
      if (round > 0) entry.ms.push(performance.now() - server.startedAt);
      if (round === 1) entry.mb = await delay(1000).then(() => residentMb(server.child));
    }
  }
  return [
    ...entries.map(({ name, ms }) => ({
      name: `spawn to first tools/list: ${name}`,
      value: median(ms),
      unit: "ms",
      target: name === KIT ? "no slower than the SDK" : undefined,
    })),
    ...entries.map(({ name, mb }) => ({
      name: `memory when idle: ${name}`,
      value: mb,
      unit: "MB",
      target: name === KIT ? "at most 80" : undefined,
    })),
  ];
}
