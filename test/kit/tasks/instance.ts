import { limitsWith } from "../../../src/kit/limits.ts";
import { defineServer, tool } from "../../../src/kit/mod.ts";
import { Connection } from "../../../src/kit/protocol/connection.ts";
import { Dispatcher } from "../../../src/kit/protocol/dispatcher.ts";
import { Runtime } from "../../../src/kit/runtime.ts";
import { openKv } from "../../../src/kit/store/kv.ts";
import { taskMethods, WITH_TASKS } from "../../support/tasks.ts";
import { META_2026 } from "../../support/wire.ts";

export const task = (name, run, options) =>
  tool({ name, description: name, access: "open", task: true, run, ...options });

export async function memoryDatabase() {
  const database = await openKv(":memory:");
  return Object.assign(database, { [Symbol.asyncDispose]: () => database.close() });
}

/** Moves the clock on for the rest of the block. Timers do not notice. */
export function later(ms) {
  const { now } = Date;
  Date.now = () => now() + ms;
  return { [Symbol.dispose]: () => Date.now = now };
}

/** A server in this process, with one worker for all the callers that `as` connects. */
export async function instance(features, { database, limits, refresh } = {}) {
  const own = database ? undefined : await memoryDatabase();
  const server = defineServer({ name: "test", version: "0", features });
  const runtime = await Runtime.open(server, database ?? own, {
    limits: limitsWith({ maxDrainMs: 1, ...limits }),
    log: { call() {}, event() {} },
    secrets: new Set(),
    refresh,
    link: ({ id }) => Promise.resolve(`http://localhost/q/${id}`),
  });
  await runtime.start();

  function as(id, capabilities = WITH_TASKS) {
    const _meta = { ...META_2026, "io.modelcontextprotocol/clientCapabilities": capabilities };
    return taskMethods((method, params) =>
      new Promise((resolve) => {
        const caller = { id, scopes: [], claims: {} };
        new Connection(new Dispatcher(runtime), caller, (body) => resolve(JSON.parse(body)))
          .receive(JSON.stringify({ jsonrpc: "2.0", id: 1, method, params: { ...params, _meta } }));
      })
    );
  }
  return {
    ...as("ada"),
    as,
    runtime,
    async [Symbol.asyncDispose]() {
      await runtime.stop();
      await own?.close();
    },
  };
}
