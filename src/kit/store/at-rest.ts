import { SetupError } from "../errors.ts";
import { digest } from "../ids.ts";
import { type Database, LAST_CHARACTER, type Row } from "./database.ts";

/** Rows that expire this soon may vanish between two readings with nobody having written. */
const SOON_MS = 10 * 60_000;

/** Every row of a database that has no snapshots. Throws at the end if a second reading differs. */
export async function* readIfAtRest(database: Database): AsyncIterable<Row> {
  const soon = Date.now() + SOON_MS;
  const add = (sum: string, { key, version, expiresAt = Infinity }: Row): string =>
    expiresAt > soon ? digest(`${sum} ${version} ${key}`) : sum;
  let [first, second] = ["", ""];
  for await (const row of database.list("", LAST_CHARACTER)) {
    first = add(first, row);
    yield row;
  }
  for await (const row of database.list("", LAST_CHARACTER)) second = add(second, row);
  if (first === second) return;
  throw new SetupError("The store changed while it was read. Stop its servers, and export again.");
}
