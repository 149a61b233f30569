import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Tokens } from "../../../src/app/auth/tokens.ts";
import { limitsWith } from "../../../src/kit/limits.ts";
import { endingOf, recordKey } from "../../../src/kit/runs/run.ts";
import { openKv } from "../../../src/kit/store/kv.ts";
import { Store } from "../../../src/kit/store/store.ts";
import { startHttp, tempDir } from "../../support/process.ts";
import { post2026, replyOf } from "../../support/wire.ts";

export const main = fileURLToPath(new URL("server.ts", import.meta.url));
export const TASKS = { extensions: { "io.modelcontextprotocol/tasks": {} } };

export const bearer = (token) => token ? { authorization: `Bearer ${token}` } : {};

/** A data folder, and its `tokens`, which are changed from this process as the command would. */
export async function openData() {
  const dir = tempDir();
  const database = await openKv(join(dir.path, "store.db"));
  const store = await Store.open(database, limitsWith());
  return {
    dir: dir.path,
    tokens: new Tokens(store),
    /** How these runs ended, whether or not their owners may still ask. */
    endingsOf: (ids) =>
      Promise.all(ids.map(async (id) => endingOf(await store.get(recordKey("run", id))))),
    async [Symbol.asyncDispose]() {
      await database.close();
      dir[Symbol.dispose]();
    },
  };
}

/** Starts the server with scoped features. */
export async function startGuarded({ hooks = "", env, ...options } = {}) {
  const server = await startHttp({ main, env: { FIXTURE_HOOKS: hooks, ...env }, ...options });
  /** One 2026 request, read to its end. */
  const send = async (token, method, params, { headers, ...rest } = {}) => {
    const options = { ...rest, headers: { ...bearer(token), ...headers } };
    const response = await post2026(server.url, method, params, options);
    const reply = await replyOf(response);
    return {
      ...reply,
      status: response.status,
      headers: response.headers,
      challenge: response.headers.get("www-authenticate"),
      text: reply.result?.content?.[0]?.text,
    };
  };
  const call = (token, name = "whoami", options) => send(token, "tools/call", { name }, options);
  return Object.assign(server, {
    send,
    call,
    whoIs: async (token) => JSON.parse((await call(token)).text),
    /** The link that a client with no forms is given for a question. */
    linkFor: async (token) => (await call(token, "classified-ask")).text.match(/http\S+/)[0],
  });
}
