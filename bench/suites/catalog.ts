import assert from "node:assert/strict";
import { FRESH, TUNING } from "../../test/addons/catalog/requests.ts";
import { addonExists } from "../../test/support/addons.ts";
import { githubDescription } from "../../test/support/npm-package.ts";
import { startMain } from "../../test/support/own-main.ts";
import { post2026, replyOf } from "../../test/support/wire.ts";
import type { Figure } from "../report.ts";

const ROUNDS = 10;

export async function run(): Promise<Figure[]> {
  if (!addonExists("openapi")) return [];
  const options = { spec: await githubDescription(), baseUrl: "http://127.0.0.1", access: "open" };
  await using server = await startMain(`
    const { openApiTools } = await import(SRC + "addons/openapi/mod.ts");
    const { catalog } = await import(SRC + "addons/catalog/mod.ts");
    const features = catalog({ features: await openApiTools(${JSON.stringify(options)}) });`);

  const times: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    for (const [query] of [...TUNING, ...FRESH]) {
      const start = performance.now();
      const params = { name: "search", arguments: { query } };
      const { result } = await replyOf(post2026(server.url, "tools/call", params));
      times.push(performance.now() - start);
      assert.ok(result.structuredContent.tools.length > 0);
    }
  }
  const [first, ...rest] = times;
  rest.sort((a, b) => a - b);
  const name = "catalog search over GitHub's operations, by HTTP";
  const at = (share: number): number => rest[Math.floor(rest.length * share)];
  return [
    { name: `${name}: median`, value: at(0.5), unit: "ms", target: "at most 5" },
    { name: `${name}: 95th percentile`, value: at(0.95), unit: "ms" },
    { name: `${name}: the first, which builds the index`, value: first, unit: "ms" },
  ];
}
