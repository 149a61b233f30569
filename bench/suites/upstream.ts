import assert from "node:assert/strict";
import { startRelay } from "../../test/addons/upstream/servers.ts";
import { startHttp } from "../../test/support/process.ts";
import { until } from "../../test/support/wait.ts";
import { post2026, replyOf } from "../../test/support/wire.ts";

const WARM_UP = 1500;
const CALLS = 1001;

function echo(url: string) {
  return replyOf(post2026(url, "tools/call", { name: "echo", arguments: { text: "hi" } }));
}

async function timedEcho(url: string): Promise<number> {
  const started = performance.now();
  const { result } = await echo(url);
  const ms = performance.now() - started;
  assert.equal(result.content[0].text, "hi");
  return ms;
}

/** One call at a time over HTTP: to a server, and in turn to a second process that mounts it. */
export async function run(): Promise<
  { name: string; value: number; unit: string; target?: string }[]
> {
  await using server = await startHttp();
  await using relay = await startRelay({ UP_URL: server.url });
  await until(async () => (await echo(relay.url)).result);
  const times: number[][] = [[], []];
  for (let i = 0; i < WARM_UP + CALLS; i++) {
    times[0].push(await timedEcho(server.url));
    times[1].push(await timedEcho(relay.url));
  }
  const [direct, mounted] = times.map((ms) => ms.slice(WARM_UP).sort((a, b) => a - b)[CALLS >> 1]);
  return [
    { name: "upstream: a direct call, median", value: direct, unit: "ms" },
    {
      name: "upstream: added by the mount",
      value: mounted - direct,
      unit: "ms",
      target: "at most 1",
    },
  ];
}
