// @ts-types="@types/pg"
import pg from "pg";
import { randomId } from "../ids.ts";
import { backOff } from "./backoff.ts";
import { type Database, LAST_CHARACTER, type Row, StoreOutage, type Write } from "./database.ts";
import { CREATE_SCHEMA } from "./postgres-schema.ts";

/** Long enough to ride out a restart, and short enough for a caller to hear of an outage. */
const RETRY_MS = 5000;
const SWEEP_ROWS = 5000;
/** Larger values are left out of a page and read one by one, which bounds the page's size. */
const PAGED_BYTES = 65_536;

interface Stored {
  key: string;
  value: Uint8Array | null;
  version: string;
  expires_at: number | null;
}

type Query = (text: string, values: unknown[]) => Promise<pg.QueryResult<Stored>>;

/** Connects to PostgreSQL, and creates the tables if they are not there. */
export async function openPostgres(url: string): Promise<Database> {
  const pool = new pg.Pool({
    connectionString: url,
    keepAlive: true,
    connectionTimeoutMillis: 10_000,
    query_timeout: 30_000,
  });
  // The pool has dropped an idle connection that broke. With no listener, that ends the process.
  pool.on("error", () => {});
  try {
    await reconnecting(() => pool.query(CREATE_SCHEMA));
  } catch (error) {
    await pool.end();
    throw error;
  }
  return new PostgresDatabase(pool);
}

class PostgresDatabase implements Database {
  constructor(private pool: pg.Pool) {}

  #query: Query = (text, values) => reconnecting(() => this.pool.query(text, values));

  get(key: string): Promise<Row | undefined> {
    return getRow(this.#query, key);
  }

  list(start: string, end: string): AsyncIterable<Row> {
    return listRows(this.#query, start, end);
  }

  async *snapshot(): AsyncIterable<Row> {
    const client = await this.pool.connect();
    // A connection that breaks between two queries fails the second.
    client.on("error", () => {});
    try {
      await client.query("begin isolation level repeatable read read only");
      yield* listRows((text, values) => client.query(text, values), "", LAST_CHARACTER);
    } finally {
      client.release(true);
    }
  }

  async commit(checks: ReadonlyMap<string, string | undefined>, writes: Write[]): Promise<boolean> {
    const { rowCount } = await this.#query("select where mcp_commit($1, $2, $3, $4, $5, $6)", [
      randomId(),
      [...checks.keys()],
      [...checks.values()],
      writes.map(({ key }) => key),
      writes.map(({ value }) => value),
      writes.map(({ expiresAt }) => expiresAt),
    ]);
    return rowCount === 1;
  }

  async sweep(): Promise<void> {
    await this.#deleteAll("mcp_rows", "key", "expires_at <= $1", Date.now());
    await this.#deleteAll("mcp_receipts", "id", "made_at < now() - $1::interval", "5 minutes");
  }

  close(): Promise<void> {
    return this.pool.end();
  }

  /** Skips the rows that a commit holds, so that the two cannot deadlock. */
  async #deleteAll(table: string, id: string, condition: string, value: unknown): Promise<void> {
    const batch = `delete from ${table} where ${id} = any(array(
      select ${id} from ${table} where ${condition} limit ${SWEEP_ROWS} for update skip locked))`;
    while ((await this.#query(batch, [value])).rowCount === SWEEP_ROWS);
  }
}

async function getRow(query: Query, key: string): Promise<Row | undefined> {
  return (await query("select * from mcp_rows where key = $1", [key])).rows.map(toRow)[0];
}

async function* listRows(query: Query, start: string, end: string): AsyncIterable<Row> {
  for (let limit = 32, from = ">=";; limit = Math.min(limit * 2, 256), from = ">") {
    const { rows } = await query(
      `select key, version, expires_at, case when length(value) <= $4 then value end as value
       from mcp_rows where key ${from} $1 and key < $2 order by key limit $3`,
      [start, end, limit, PAGED_BYTES],
    );
    for (const stored of rows) {
      const row = stored.value ? toRow(stored) : await getRow(query, stored.key);
      if (row) yield row;
    }
    if (rows.length < limit) return;
    start = rows[limit - 1].key;
  }
}

function toRow({ key, value, version, expires_at }: Stored): Row {
  return { key, value: value!, version, expiresAt: expires_at ?? undefined };
}

/** Tries again when the connection is at fault. Every statement here is safe to repeat. */
async function reconnecting<T>(query: () => Promise<T>): Promise<T> {
  let deadline: number | undefined;
  for (let attempt = 0;; attempt++) {
    try {
      return await query();
    } catch (error) {
      // 08: a broken connection. 57P0: shutting down or starting up. 53300: too many clients.
      const mayPass = !(error instanceof pg.DatabaseError) ||
        /^(08|57P0[123]|53300)/.test(error.code ?? "");
      if (!mayPass) throw error;
      if (Date.now() > (deadline ??= Date.now() + RETRY_MS)) throw new StoreOutage(error);
      await backOff(attempt, 500);
    }
  }
}
