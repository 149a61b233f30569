import { dirname, join } from "node:path";
import { messageOf, SetupError } from "../kit/errors.ts";
import type { Database } from "../kit/store/database.ts";
import { openKv } from "../kit/store/kv.ts";
import { requirePermissions } from "./permissions.ts";
import { statOf } from "./project.ts";
import type { Config } from "./settings/config.ts";
import { flags } from "./settings/flags.ts";

const FILE = "store.db";

/** Opens the database that the settings name. */
export async function openDatabase(config: Config): Promise<Database> {
  const url = config.get(flags.databaseUrl);
  if (!url) return await openFile(config);
  if (config.isGiven(flags.kvPath)) {
    throw new SetupError("--database-url and --kv-path name two stores. Give one of them.");
  }
  const { openPostgres } = await import("../kit/store/postgres.ts");
  try {
    return await openPostgres(url);
  } catch (error) {
    // When every address of a host refuses, the error has a code and no message.
    const cause = messageOf(error) || Object(error).code;
    throw new SetupError(`The PostgreSQL store cannot be opened: ${cause}`);
  }
}

async function openFile(config: Config): Promise<Database> {
  const given = config.get(flags.kvPath) ?? join(config.root, ".data", FILE);
  const path = statOf(given)?.isDirectory ? join(given, FILE) : given;
  const folder = dirname(path);
  requirePermissions([{ name: "read", path: folder }, { name: "write", path: folder }]);
  try {
    await Deno.mkdir(folder, { recursive: true, mode: 0o700 });
    return await openKv(path);
  } catch (error) {
    throw new SetupError(`The store at ${path} cannot be opened: ${messageOf(error)}`);
  }
}
