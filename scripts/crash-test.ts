// Kills instances at random under 1,000 three-step tasks, on each store, with default settings.
// Usage: deno task crash-test [SEED]
import { crashTest } from "../test/support/crash.ts";
import { hasPostgres, startPostgres } from "../test/support/postgres.ts";
import { tempDir } from "../test/support/process.ts";
import { kvPlace, postgresPlace } from "../test/support/stores.ts";

const seed = Number(Deno.args[0] ?? Date.now() % 1e6);
if (!Number.isInteger(seed)) throw new Error(`The seed must be a whole number: ${Deno.args[0]}`);

async function report(store, { env }) {
  const options = { env, seed, tasks: 1000, kills: 40 };
  const { tasks, kills, cutOff, msToRecover } = await crashTest(options);
  console.log(
    `${store}, seed ${seed}: ${tasks} tasks ended right after ${kills} kills. ` +
      `Steps cut off and run again: ${cutOff}; recorded steps run again: none. ` +
      `The last task ended ${(msToRecover / 1000).toFixed(1)} s after the last restart.`,
  );
}

using dir = tempDir();
await report("Deno KV", kvPlace(dir.path));
if (hasPostgres) {
  await using postgres = await startPostgres();
  await report("PostgreSQL", await postgresPlace(postgres));
} else console.log("PostgreSQL is not installed, so that store was not tried.");
