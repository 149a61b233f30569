import { dirname, join } from "node:path";
import { messageOf, SetupError } from "../kit/errors.ts";
import type { Database } from "../kit/store/database.ts";
import { openKv } from "../kit/store/kv.ts";
import { requirePermissions } from "./permissions.ts";
import { isOnDeploy } from "./platform.ts";
import { statOf } from "./project.ts";
import type { Config } from "./settings/config.ts";
import { flagName, flags } from "./settings/flags.ts";

const FILE = "store.db";

/** Opens the database that the settings name. */
export async function openDatabase(config: Config): Promise<Database> {
  const named = [flags.databaseUrl, flags.kvUrl, flags.kvPath].filter((one) => config.isGiven(one));
  if (named.length > 1) {
    const [first, second] = named.map(flagName);
    throw new SetupError(`--${first} and --${second} name two stores. Give one of them.`);
  }
  if (isOnDeploy() && config.isGiven(flags.kvPath)) {
    throw new SetupError(
      "Deno Deploy keeps no files, so a store in one is lost. Unset MCP_KV_PATH.",
    );
  }
  const [databaseUrl, kvUrl] = [config.get(flags.databaseUrl), config.get(flags.kvUrl)];
  if (databaseUrl) return await openSql(databaseUrl);
  return kvUrl || isOnDeploy() ? await openHostedKv(kvUrl) : await openFile(config);
}

async function openSql(url: string): Promise<Database> {
  const { openPostgres } = await import("../kit/store/postgres.ts");
  try {
    return await openPostgres(url);
  } catch (error) {
    throw new SetupError(`The PostgreSQL store cannot be opened: ${messageOf(error)}`);
  }
}

/** Opens the Deno KV at `url`, or without one the database that Deno Deploy gives the app. */
async function openHostedKv(url?: string): Promise<Database> {
  try {
    const database = await openKv(url);
    // Deno connects at the first read.
    await database.get("format");
    return database;
  } catch (error) {
    const advice = url
      ? "Check MCP_KV_URL and DENO_KV_ACCESS_TOKEN."
      : "Assign a Deno KV or PostgreSQL database to the app.";
    throw new SetupError(`The hosted store cannot be opened. ${advice} ${messageOf(error)}`);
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
