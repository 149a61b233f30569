import assert from "node:assert/strict";
import { githubDescription } from "../../test/support/npm-package.ts";
import { startMain } from "../../test/support/own-main.ts";
import { post2026, replyOf } from "../../test/support/wire.ts";
import { median, residentMb } from "../contenders.ts";
import type { Figure } from "../report.ts";

const CALLS = 3000;
const REPLY = JSON.stringify({ id: 1, full_name: "ann/notes" });

export async function run(): Promise<Figure[]> {
  await using api = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    () => new Response(REPLY, { headers: { "content-type": "application/json" } }),
  );
  const baseUrl = `http://127.0.0.1:${api.addr.port}`;
  const options = { spec: await githubDescription(), baseUrl, access: "open" };
  const start = performance.now();
  await using server = await startMain(`
    const { openApiTools } = await import(SRC + "addons/openapi/mod.ts");
    const features = await openApiTools(${JSON.stringify(options)});`);
  const { result } = await replyOf(post2026(server.url, "tools/list"));
  const startMs = performance.now() - start;
  assert.ok(result.tools.length > 1000);
  const memory = await residentMb(server.child);

  const params = { name: "repos_get", arguments: { owner: "ann", repo: "notes" } };
  const ways = [
    async () => await (await fetch(`${baseUrl}/repos/ann/notes`)).text(),
    async () => (await replyOf(post2026(server.url, "tools/call", params))).result.content[0].text,
  ];
  const times: number[][] = [[], []];
  for (let i = 0; i < 2 * CALLS; i++) {
    const before = performance.now();
    assert.equal(await ways[i % 2](), REPLY);
    times[i % 2].push(performance.now() - before);
  }
  const [direct, through] = times.map(median);
  const github = `GitHub's ${result.tools.length} operations`;
  return [
    { name: `${github}: spawn to first list`, value: startMs, unit: "ms", target: "at most 2,000" },
    { name: `${github}: memory then`, value: memory, unit: "MB", target: "at most 300" },
    {
      name: "time that an OpenAPI tool adds to a direct request, MCP hop included (median)",
      value: through - direct,
      unit: "ms",
      target: "at most 1",
    },
  ];
}
