import { startHttp, tempDir } from "../../test/support/process.ts";
import { events, openSession, post, post2026, replyOf } from "../../test/support/wire.ts";
import { list, SMALL_CALL } from "../cases.ts";
import { launch, residentMb } from "../contenders.ts";
import { prepareLoad } from "../http.ts";
import type { Figure } from "../report.ts";

const SESSIONS = 10_000;
const SUBSCRIBERS = 1000;

export async function run(): Promise<Figure[]> {
  return [...await underLoad(), await idleSessions(), await fanOut()];
}

async function underLoad(): Promise<Figure[]> {
  using dir = tempDir();
  await using server = await launch("kit", { tools: 500 });
  const loads = [
    await prepareLoad(server.url, SMALL_CALL, "2025", dir.path),
    await prepareLoad(server.url, list(500), "2026", dir.path),
  ];
  const readings = [];
  for (let round = 0; round < 8; round++) {
    for (const send of loads) readings.push(await send(1).then(() => residentMb(server.child)));
  }
  return [readings.slice(0, 8), readings.slice(8)].map((half, i) => ({
    name: `memory under calls and lists, 500 tools: peak of the ${i ? "last" : "first"} 8 s`,
    value: Math.max(...half),
    unit: "MB",
    target: "at most 150, and flat",
  }));
}

async function idleSessions(): Promise<Figure> {
  await using server = await launch("kit");
  const before = await residentMb(server.child);
  await Promise.all(Array.from({ length: 10 }, async () => {
    for (let i = 0; i < SESSIONS / 10; i++) {
      const { result } = await replyOf(
        post(server.url, { id: 1, method: "ping" }, await openSession(server.url)),
      );
      if (!result) throw new Error("A session did not work.");
    }
  }));
  const value = (await residentMb(server.child) - before) * 1024 / SESSIONS;
  return {
    name: "memory for each of 10,000 idle 2025 sessions",
    value,
    unit: "KB",
    target: "at most 5",
  };
}

async function fanOut(): Promise<Figure> {
  await using writer = await startHttp();
  await using server = await startHttp({ dir: writer.dir });
  const streams = [];
  for (let i = 0; i < SUBSCRIBERS; i++) {
    const notifications = { resourceSubscriptions: ["counts://count"] };
    const stream = events(await post2026(server.url, "subscriptions/listen", { notifications }));
    await stream.next();
    streams.push(stream);
  }
  const start = performance.now();
  await replyOf(post2026(writer.url, "tools/call", { name: "count" }));
  const heard = await Promise.all(streams.map((stream) => stream.next()));
  const value = performance.now() - start;
  if (heard.some((event) => event.value?.message.params.uri !== "counts://count")) {
    throw new Error("A subscriber heard something else.");
  }
  await Promise.all(streams.map((stream) => stream.return()));
  return {
    name: "one change to 1,000 subscribers on another process",
    value,
    unit: "ms",
    target: "under 1,000",
  };
}
