import { join } from "node:path";
import { openKv } from "../../src/kit/store/kv.ts";
import { openPostgres } from "../../src/kit/store/postgres.ts";
import { postgresTest } from "./postgres.ts";
import { tempDir } from "./process.ts";

/** An empty KV file in `dir`: `open()` for this process, and `env` for a server's. */
export function kvPlace(dir) {
  const path = join(dir, `${crypto.randomUUID()}.db`);
  return { path, env: { MCP_KV_PATH: path }, open: () => openKv(path) };
}

/** As `kvPlace`, for an empty database on a PostgreSQL server. */
export async function postgresPlace(postgres) {
  const url = await postgres.newDatabase();
  return { url, env: { MCP_DATABASE_URL: url }, open: () => openPostgres(url) };
}

/** Runs a test on each store. It is given a function that makes an empty place of that kind. */
export function storeTest(name, fn) {
  Deno.test(`${name}, on Deno KV`, async (t) => {
    using dir = tempDir();
    await fn(() => kvPlace(dir.path), t);
  });
  postgresTest(`${name}, on PostgreSQL`, (postgres, t) => fn(() => postgresPlace(postgres), t));
}
