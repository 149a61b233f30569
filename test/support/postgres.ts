import { dirname, join } from "node:path";
import pg from "pg";
import { freePort } from "./process.ts";
import { findProgram, testWith } from "./programs.ts";

const DEBIAN = "/usr/lib/postgresql";
const initdb = findProgram("initdb", debianFolders());

/** True if this machine can run `startPostgres`. */
export const hasPostgres = initdb !== undefined;

/** A test that is given a PostgreSQL server of its own. */
export function postgresTest(name, fn) {
  testWith("PostgreSQL", initdb, name, async (t) => {
    await using postgres = await startPostgres();
    await fn(postgres, t);
  });
}

/** Starts a real server in a temporary folder. Its `url` has a password, as real ones do. */
export async function startPostgres() {
  const dir = await Deno.makeTempDir({ prefix: "mcp-postgres-" });
  // PostgreSQL refuses to run as root, so root hands it to "nobody".
  const user = Deno.uid() === 0 ? { uid: 65534, gid: 65534 } : {};
  if (user.uid) await Deno.chown(dir, user.uid, user.gid);
  const data = join(dir, "data");
  const exec = async (program, ...args) => {
    const path = join(dirname(Deno.realPathSync(initdb)), program);
    const { success, stderr } = await new Deno.Command(path, { args, cwd: dir, ...user }).output();
    if (!success) throw new Error(`${program} failed: ${new TextDecoder().decode(stderr)}`);
  };

  const password = "a-test-password";
  await Deno.writeTextFile(join(dir, "password"), password, { mode: 0o644 });
  const setup = ["-U", "mcp", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8"];
  await exec("initdb", "-D", data, "--no-locale", "--no-sync", ...setup);

  const port = freePort();
  const urlOf = (database) => `postgres://mcp:${password}@127.0.0.1:${port}/${database}`;
  let isUp = false;
  const server = {
    url: urlOf("postgres"),
    port,
    async start() {
      const options = `-p ${port} -h 127.0.0.1 -k ${dir}`;
      await exec("pg_ctl", "start", "-w", "-D", data, "-l", "log", "-o", options);
      isUp = true;
    },
    /** "immediate" is a crash, from which the next start recovers. */
    async stop(mode = "fast") {
      if (isUp) await exec("pg_ctl", "stop", "-w", "-D", data, "-m", mode);
      isUp = false;
    },
    /** Runs one statement, and gives its rows. */
    async sql(text, url = server.url) {
      const client = new pg.Client(url);
      await client.connect();
      return (await client.query(text).finally(() => client.end())).rows;
    },
    /** Creates an empty database, and gives its URL. */
    async newDatabase(options = "") {
      const name = `db_${crypto.randomUUID().slice(0, 8)}`;
      await server.sql(`create database ${name} ${options}`);
      return urlOf(name);
    },
    async [Symbol.asyncDispose]() {
      await server.stop("immediate");
      await Deno.remove(dir, { recursive: true });
    },
  };
  await server.start();
  return server;
}

function debianFolders() {
  try {
    return [...Deno.readDirSync(DEBIAN)].map(({ name }) => join(DEBIAN, name, "bin"));
  } catch {
    return [];
  }
}
