import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { startHttp } from "../support/process.ts";
import { post2026, replyOf } from "../support/wire.ts";

const main = fileURLToPath(new URL("secrets-server.ts", import.meta.url));
const env = { KEYS: "key-1,key-1-b", ACCOUNT: '{"key":"key-2"}', PADDED: "key-3\n" };
const call = ({ url }, name) => replyOf(post2026(url, "tools/call", { name }));

Deno.test("a secret is masked in the form that a handler gets, and part by part", async () => {
  await using server = await startHttp({ main, env });
  assert.equal((await call(server, "tell")).result.content[0].text, "Refused: *** *** ***");
});

Deno.test("an error outside any call is logged without its secrets, and ends the process", async () => {
  await using server = await startHttp({ main, env });
  await call(server, "crash");
  assert.equal(await server.exited, 1);
  assert.match(server.log.at(-1).cause, /^Error: Refused: \*\*\* \*\*\* \*\*\*\s/);
  assert.doesNotMatch(server.stderr, /key-\d/);
});
