import { join } from "node:path";
import { Tokens } from "../../src/app/auth/tokens.ts";
import { limitsWith } from "../../src/kit/limits.ts";
import { openKv } from "../../src/kit/store/kv.ts";
import { Store } from "../../src/kit/store/store.ts";
import { startIssuer } from "../../test/support/issuer.ts";
import { tempDir } from "../../test/support/process.ts";
import { SMALL_CALL } from "../cases.ts";
import { launch, median } from "../contenders.ts";
import { prepareLoad } from "../http.ts";
import type { Figure } from "../report.ts";

const TOKENS = 10_000;
const ROUNDS = 7;

export async function run(): Promise<Figure[]> {
  using dir = tempDir();
  const store = join(dir.path, "tokens.db");
  const tokens = await issue(store);
  await using issuer = await startIssuer();
  const jwt = await issuer.sign({ aud: "bench", scope: "notes:read notes:write" });
  await using open = await launch("kit");
  await using guarded = await launch("kit", {
    env: {
      MCP_KV_PATH: store,
      MCP_OAUTH_ISSUER: issuer.url,
      MCP_OAUTH_AUDIENCE: "bench",
      // Requests are still counted. The limit is raised so that the load is served, not refused.
      MCP_RATE_LIMIT: "1000000000",
    },
  });

  const cases: [name: string, url: string, tokens: string[]][] = [
    ["no authentication", open.url, []],
    ["one stored token of 10,000", guarded.url, [tokens[0]]],
    ["10,000 stored tokens in turn", guarded.url, tokens],
    ["a JWT", guarded.url, [jwt]],
    // Deno reads a request of over 1 KB in a slower way, whatever is done with it.
    ["a JWT that the server ignores", open.url, [jwt]],
  ];
  const loads = [];
  for (const [name, url, tokens] of cases) {
    const send = await prepareLoad(url, { ...SMALL_CALL, tokens }, "2026", dir.path);
    // Long enough for each token to have been seen once.
    await send(tokens.length > 1 ? 3 : 1);
    loads.push({ name, url, send, rates: [] as number[] });
  }
  for (let round = 0; round < ROUNDS; round++) {
    for (const { send, rates } of loads) rates.push((await send(1)).rate);
  }
  const [baseline, ...others] = loads;
  return others.map(({ name, url, rates }) => ({
    name: `calls with ${name}, against no authentication`,
    value: 100 * median(rates) / median(baseline.rates),
    unit: "%",
    target: url === guarded.url ? "at least 85" : undefined,
  }));
}

async function issue(path: string): Promise<string[]> {
  const database = await openKv(path);
  const tokens = new Tokens(await Store.open(database, limitsWith()));
  const issued = [];
  for (let i = 0; i < TOKENS; i++) issued.push(await tokens.add(`client-${i}`, { scopes: ["a"] }));
  await database.close();
  return issued;
}
