import assert from "node:assert/strict";
import { z } from "zod";
import { setting } from "../../../src/kit/mod.ts";
import { document, openApi, startApi } from "./api.ts";

const spec = document({ "/x": { get: { operationId: "x" } } });
const typed = (body, type) => new Response(body, { headers: { "content-type": type } });

async function resultOf(response, options) {
  await using mcp = await openApi(spec, { reply: () => response, ...options });
  return await mcp.call("x");
}

Deno.test("JSON is passed on exactly, with the link to the next page", async () => {
  const response = typed('{"id":9007199254740993}', "application/json");
  response.headers.set("link", '</x?page=2>; rel="next"');
  const { text } = await resultOf(response);
  assert.equal(text, '{"id":9007199254740993}\nlink: </x?page=2>; rel="next"');
});

Deno.test("empty, text and binary replies each come in their own form", async () => {
  const bytes = new Uint8Array([0, 255]);
  const first = async (response) => (await resultOf(response)).content[0];
  assert.equal(
    (await first(new Response(null, { status: 204 }))).text,
    "204 No Content, with no body.",
  );
  assert.equal((await first(typed(new Uint8Array([233]), "text/csv; charset=latin1"))).text, "é");
  assert.equal((await first(typed("+ line", "application/vnd.acme.diff"))).text, "+ line");
  assert.deepEqual(await first(typed(bytes, "image/png")), {
    type: "image",
    data: "AP8=",
    mimeType: "image/png",
  });
  assert.equal((await first(typed(bytes, "audio/wav"))).type, "audio");
  assert.equal((await first(typed(bytes, "application/zip"))).resource.blob, "AP8=");
});

Deno.test("an API's error is a tool error with its status, its words and no secret", async () => {
  const key = setting({ env: "TEST_KEY", schema: z.string(), description: "Key", secret: true });
  const init = { status: 429, headers: { "retry-after": "30" } };
  const { isError, text } = await resultOf(Response.json({ error: "s3cret is spent" }, init), {
    headers: { "x-key": key },
    client: { settings: { TEST_KEY: "s3cret" } },
  });
  assert.equal(isError, true);
  assert.match(text, /^The API answered 429 .*\nretry-after: 30\n\{"error":"\*\*\* is spent"\}$/);
});

Deno.test("an API that is down, or answers with too much, is a clear error", async () => {
  const gone = startApi();
  await gone[Symbol.asyncDispose]();
  const down = await resultOf(undefined, { baseUrl: gone.url });
  assert.match(down.text, /^The API at 127.0.0.1:\d+ could not be reached/);
  const client = { limits: { maxFetchBytes: 10 } };
  assert.match((await resultOf(new Response("x".repeat(11)), { client })).text, /too large/);
});

Deno.test("a redirect cannot lead to another private server", async () => {
  await using other = startApi();
  const { text } = await resultOf(Response.redirect(other.url));
  assert.match(text, /not a public address/);
  assert.equal(other.requests.length, 0);
});

Deno.test("a credential that a good reply quotes is hidden", async () => {
  const securitySchemes = { key: { type: "apiKey", in: "query", name: "key" } };
  await using mcp = await openApi({ ...spec, components: { securitySchemes } }, {
    credentials: { key: "s3cret/key" },
    headers: () => ({ authorization: "Bearer t0ken", "X-Api-Key": "k3y-1", "x-team": "blue" }),
    reply({ url }) {
      const { search } = new URL(url);
      return new Response(`${search} t0ken k3y-1 blue`, {
        headers: { link: `<${search}&page=2>` },
      });
    },
  });
  assert.equal((await mcp.call("x")).text, "?key=*** *** *** blue\nlink: <?key=***&page=2>");
});

Deno.test("a downloaded description cannot name a private host other than its own", async () => {
  await using api = startApi();
  const servers = [{ url: api.url.replace("127.0.0.1", "localhost") }];
  await using site = startApi(() => Response.json({ ...spec, servers }));
  await using mcp = await openApi(`${site.url}/api.json`, { baseUrl: undefined });
  assert.match((await mcp.call("x")).text, /localhost is not a public address/);
  assert.equal(api.requests.length, 0);
});

Deno.test("a key in baseUrl is in no reply", async () => {
  const replies = [
    new Response("?key=s3cret"),
    new Response("%PDF", { headers: { "content-type": "application/pdf" } }),
  ];
  await using api = startApi(() => replies.shift());
  await using mcp = await openApi(spec, { baseUrl: `${api.url}/bot-t0ken?key=s3cret` });
  assert.equal((await mcp.call("x")).text, "?key=***");
  assert.equal((await mcp.call("x")).content[0].resource.uri, "reply://x");
});
