import * as fc from "fast-check";
import assert from "node:assert/strict";
import { z } from "zod";
import { setting } from "../../../src/kit/mod.ts";
import { document, openApi } from "./api.ts";

const string = { type: "string" };
const bodyOf = (type, schema, encoding) => ({
  required: true,
  content: { [type]: { schema, encoding } },
});
const post = (requestBody, more) =>
  document({ "/x": { post: { operationId: "send", requestBody, ...more } } });

// For "a", ["a", "b"] and { R: 1, G: 2 }, by the rules of RFC 6570 and OpenAPI's table of styles.
const STYLES = [
  ["path", "simple", false, "/a", "/a,b", "/R,1,G,2"],
  ["path", "simple", true, "/a", "/a,b", "/R=1,G=2"],
  ["path", "label", false, "/.a", "/.a,b", "/.R,1,G,2"],
  ["path", "label", true, "/.a", "/.a.b", "/.R=1.G=2"],
  ["path", "matrix", false, "/;c=a", "/;c=a,b", "/;c=R,1,G,2"],
  ["path", "matrix", true, "/;c=a", "/;c=a;c=b", "/;R=1;G=2"],
  ["query", "form", false, "/?c=a", "/?c=a,b", "/?c=R,1,G,2"],
  ["query", undefined, undefined, "/?c=a", "/?c=a&c=b", "/?R=1&G=2"],
  ["query", "spaceDelimited", false, "/?c=a", "/?c=a%20b", "/?c=R%201%20G%202"],
  ["query", "pipeDelimited", false, "/?c=a", "/?c=a%7Cb", "/?c=R%7C1%7CG%7C2"],
  ["query", "deepObject", true, "/?c=a", "/?c%5B0%5D=a&c%5B1%5D=b", "/?c%5BR%5D=1&c%5BG%5D=2"],
  ["header", undefined, false, "a", "a,b", "R,1,G,2"],
  ["header", undefined, true, "a", "a,b", "R=1,G=2"],
  ["cookie", "form", false, "c=a", "c=a,b", "c=R,1,G,2"],
  ["cookie", "form", true, "c=a", "c=a; c=b", "R=1; G=2"],
];

Deno.test("parameters are written in their styles", async () => {
  for (const [place, style, explode, ...expected] of STYLES) {
    const parameters = [{ name: "c", in: place, style, explode, schema: {} }];
    const path = place === "path" ? "/{c}" : "/";
    await using mcp = await openApi(
      document({ [path]: { get: { operationId: "x", parameters } } }),
    );
    for (const [i, c] of ["a", ["a", "b"], { R: 1, G: 2 }].entries()) {
      const { path, headers } = await mcp.sent("x", { c });
      const got = { header: headers.get("c"), cookie: headers.get("cookie") }[place] ?? path;
      assert.equal(got, expected[i], `${place} ${style} ${explode}`);
    }
  }
});

Deno.test("a query keeps false, zero and empty text, and honours content and allowReserved", async () => {
  const parameters = [
    ...["no", "zero", "empty", "absent"].map((name) => ({ name, in: "query", schema: {} })),
    { name: "where", in: "query", content: { "application/json": { schema: { type: "object" } } } },
    { name: "to", in: "query", allowReserved: true, schema: string },
  ];
  await using mcp = await openApi(
    document({ "/x?v=1": { get: { operationId: "x", parameters } } }),
  );
  const args = { no: false, zero: 0, empty: "", where: { a: 1 }, to: "a/b&c=d#e" };
  assert.equal(
    (await mcp.sent("x", args)).path,
    "/x?v=1&no=false&zero=0&empty=&where=%7B%22a%22%3A1%7D&to=a/b%26c%3Dd%23e",
  );
});

Deno.test("an argument stays in its path segment or its query value", async () => {
  const parameters = [{ name: "q", in: "query", schema: string }];
  await using mcp = await openApi(
    document({ "/{id}/end": { get: { operationId: "x", parameters } } }),
  );
  const pieces = fc.constantFrom(..."/ \\ . .. %2e %2F ? # @ : & = ; a é 😀 $& {id} \n".split(" "));
  await fc.assert(
    fc.asyncProperty(fc.array(pieces, { maxLength: 5 }), async (parts) => {
      const id = parts.join("");
      const before = mcp.api.requests.length;
      const { isError, text } = await mcp.call("x", { id, q: id });
      if (isError) {
        assert.match(text, /^id goes in the path/);
        assert.ok(id === "" || id.includes("."));
        return assert.equal(mcp.api.requests.length, before);
      }
      const url = new URL(mcp.api.url + mcp.api.requests[before].path);
      assert.deepEqual(url.pathname.split("/").map(decodeURIComponent), ["", id, "end"]);
      assert.deepEqual([...url.searchParams], [["q", id]]);
    }),
    { seed: 1, numRuns: 150 },
  );
  for (const id of ["", ".", "..", "../admin", "a\\..\\b"]) {
    assert.equal((await mcp.call("x", { id })).isError, true, id);
  }
});

Deno.test("clashing and invalid argument names are told apart, and sent under their own", async () => {
  const parameters = [
    ...["query", "header", "cookie"].map((place) => ({ name: "id", in: place, schema: string })),
    { name: "page[size]", in: "query", schema: string },
    { name: "Host", in: "header", schema: string },
  ];
  const requestBody = bodyOf("application/json", { properties: { id: string } });
  await using mcp = await openApi(
    document({ "/{id}": { parameters, put: { operationId: "x", requestBody } } }),
  );
  const args = {
    id: "p",
    id_query: "q",
    id_header: "h",
    id_cookie: "c",
    page_size: "5",
    id_body: "b",
  };
  assert.deepEqual(Object.keys(mcp.tools[0].inputSchema.properties), Object.keys(args));
  const { method, path, headers, body } = await mcp.sent("x", args);
  assert.deepEqual(
    [method, path, headers.get("id"), headers.get("cookie"), await body.json()],
    ["PUT", "/p?id=q&page%5Bsize%5D=5", "h", "id=c", { id: "b" }],
  );
  const { text } = await mcp.call("x", { id: "p", id_header: "a\r\nx-admin: 1" });
  assert.match(text, /id_header goes in a header/);
});

Deno.test("a JSON body is flat if it is a plain object, and one argument if not", async () => {
  const named = { required: ["id", "name"], properties: { id: { readOnly: true }, name: string } };
  const pet = { allOf: [named, { properties: { tag: { ...string, nullable: true }, n: {} } }] };
  await using flat = await openApi(post(bodyOf("application/merge-patch+json", pet)));
  assert.deepEqual(flat.tools[0].inputSchema.required, ["name"]);
  const { headers, body } = await flat.sent("send", { name: "Rex", tag: null });
  assert.equal(headers.get("content-type"), "application/merge-patch+json");
  assert.deepEqual(await body.json(), { name: "Rex", tag: null });
  assert.match((await flat.call("send", { name: "Rex", tga: "x" })).text, /unknown field "tga"/);
  assert.match(
    (await flat.call("send", { name: "Rex", n: 2 ** 53 })).text,
    /too large to be exact/,
  );

  await using list = await openApi(post(bodyOf("application/json", { type: "array" })));
  assert.deepEqual(await (await list.sent("send", { body: [1, 2] })).body.json(), [1, 2]);
});

Deno.test("a read-only field is not demanded by another part of a nested allOf", async () => {
  const Base = { properties: { id: { readOnly: true }, name: string } };
  const owner = { allOf: [{ $ref: "#/components/schemas/Base" }, { required: ["id", "name"] }] };
  const spec = post(bodyOf("application/json", { properties: { owner } }));
  await using mcp = await openApi({ ...spec, components: { schemas: { Base } } });
  const args = { owner: { name: "Ada" } };
  assert.deepEqual(await (await mcp.sent("send", args)).body.json(), args);
  assert.match((await mcp.call("send", { owner: {} })).text, /required property "name"/);
});

Deno.test("a form body follows its encoding", async () => {
  const schema = { properties: { note: string, tags: {}, card: {} } };
  const encoding = { card: { style: "deepObject", explode: true } };
  await using mcp = await openApi(
    post(bodyOf("application/x-www-form-urlencoded", schema, encoding)),
  );
  const args = { note: "a&b=c +é", tags: ["x", "y"], card: { address: { zip: 1 } } };
  assert.deepEqual([...await (await mcp.sent("send", args)).body.formData()], [
    ["note", "a&b=c +é"],
    ["tags", "x"],
    ["tags", "y"],
    ["card[address][zip]", "1"],
  ]);
});

Deno.test("a multipart body takes files in base64, and objects as JSON", async () => {
  const file = { type: "string", format: "binary" };
  const schema = {
    properties: { photo: file, more: { type: "array", items: file }, meta: {}, n: {} },
  };
  const encoding = { photo: { contentType: "image/png" } };
  await using mcp = await openApi(post(bodyOf("multipart/form-data", schema, encoding)));
  const args = { photo: "AP8=", more: ["YQ==", "Yg"], meta: { a: 1 }, n: 5 };
  const form = await (await mcp.sent("send", args)).body.formData();
  assert.deepEqual(await form.get("photo").bytes(), new Uint8Array([0, 255]));
  assert.equal(form.get("photo").type, "image/png");
  assert.deepEqual(await Promise.all(form.getAll("more").map((one) => one.text())), ["a", "b"]);
  assert.deepEqual([form.get("meta"), form.get("n")], ['{"a":1}', "5"]);
  assert.equal((await mcp.call("send", { photo: "plain text!" })).text, "photo must be in base64.");
});

Deno.test("text and bytes are sent as they are", async () => {
  await using text = await openApi(post(bodyOf("application/xml", { type: "object" })));
  assert.equal(await (await text.sent("send", { body: "<a/>" })).body.text(), "<a/>");
  await using bytes = await openApi(post(bodyOf("image/png")));
  const { body } = await bytes.sent("send", { body: "AP8=" });
  assert.deepEqual(await body.bytes(), new Uint8Array([0, 255]));
});

Deno.test("credentials go where each operation's scheme says, and no argument replaces them", async () => {
  const key = setting({ env: "TEST_KEY", schema: z.string(), description: "Key", secret: true });
  const unset = setting({ env: "TEST_UNSET", schema: z.string().optional(), description: "None" });
  const securitySchemes = {
    query: { type: "apiKey", in: "query", name: "key" },
    cookie: { type: "apiKey", in: "cookie", name: "session" },
    basic: { type: "http", scheme: "Basic" },
    oauth: { type: "oauth2" },
    unset: { type: "apiKey", in: "header", name: "x-key" },
  };
  const parameters = ["key", "filter"].map((name) => ({ name, in: "query", schema: {} }));
  const get = (...security) => ({ get: { security, parameters } });
  const paths = {
    "/both": get({ query: [], cookie: [] }),
    "/basic": get({ basic: [] }),
    "/second": get({ unset: [] }, { oauth: [] }),
    "/public": get(),
  };
  await using mcp = await openApi(document(paths, { securitySchemes }), {
    credentials: { query: key, cookie: key, basic: "ann:pw", oauth: key, unset },
    client: { settings: { TEST_KEY: "s3cret" } },
  });
  assert.deepEqual(Object.keys(mcp.tools[0].inputSchema.properties), ["filter"]);
  const both = await mcp.sent("get_both", { filter: { key: "mine" } });
  assert.deepEqual([both.path, both.headers.get("cookie")], ["/both?key=s3cret", "session=s3cret"]);
  const authorization = async (name) => (await mcp.sent(name)).headers.get("authorization");
  assert.equal(await authorization("get_basic"), `Basic ${btoa("ann:pw")}`);
  assert.equal(await authorization("get_second"), "Bearer s3cret");
  assert.equal(await authorization("get_public"), null);
  await assert.rejects(openApi(document(paths), { credentials: { typo: key } }), /has "typo"/);
});

Deno.test("headers(ctx) speaks for the caller, and wins over an argument", async () => {
  const parameters = ["X-User", "X-Team", "X-Hidden"].map((name) => ({ name, in: "header" }));
  await using mcp = await openApi(document({ "/": { get: { operationId: "x", parameters } } }), {
    headers: ({ caller }) => ({ "x-user": caller.id, "x-team": caller.claims.team }),
    hide: ["x-hidden"],
    client: { caller: { id: "ann" } },
  });
  const { headers } = await mcp.sent("x", { "X-User": "root", "X-Team": "admins" });
  assert.deepEqual([headers.get("x-user"), headers.get("x-team")], ["ann", null]);
  assert.match((await mcp.call("x", { "X-Hidden": "1" })).text, /unknown field/);
});

Deno.test("no argument, and no key of an object, sets what the server has fixed or hidden", async () => {
  const parameters = [
    ...["filter", "sudo", "tenant", "token"].map((name) => ({ name, in: "query" })),
    ...["sid", "lang"].map((name) => ({ name, in: "cookie" })),
  ];
  const securitySchemes = { key: { type: "apiKey", in: "header", name: "token" } };
  const spec = document({ "/x?tenant=a": { get: { operationId: "x", parameters } } }, {
    securitySchemes,
  });
  const options = {
    hide: ["sudo"],
    headers: { cookie: "a=1; sid=ours" },
    credentials: { key: "k" },
  };
  await using mcp = await openApi(spec, options);
  const filter = { sudo: "root", tenant: "b", size: 1 };
  const args = { filter, tenant: "c", token: "page2", sid: "theirs", lang: "en" };
  const { path, headers } = await mcp.sent("x", args);
  assert.equal(path, "/x?tenant=a&size=1&token=page2");
  assert.deepEqual([headers.get("cookie"), headers.get("token")], ["a=1; sid=ours; lang=en", "k"]);
  await assert.rejects(openApi(spec, { hide: ["sudoo"] }), /hide has "sudoo", which is no query/);
});

Deno.test("an object in a form is JSON, and so cannot take another field's name", async () => {
  const schema = { properties: { id: string, address: { type: "object" } } };
  await using mcp = await openApi(post(bodyOf("application/x-www-form-urlencoded", schema)));
  const { body } = await mcp.sent("send", { id: "1", address: { id: "2" } });
  assert.deepEqual([...await body.formData()], [["id", "1"], ["address", '{"id":"2"}']]);
});

Deno.test("a part has its type and its line ends, and an optional file is still a file", async () => {
  const file = { type: "string", format: "binary" };
  const properties = {
    maybe: { anyOf: [file, { type: "null" }] },
    many: { type: ["array", "null"], items: { allOf: [file] } },
    meta: {},
    note: string,
  };
  await using mcp = await openApi(post(bodyOf("multipart/form-data", { properties })));
  const args = { maybe: "YQ==", many: ["Yg=="], meta: { a: 1 }, note: "é\nb" };
  const { body } = await mcp.sent("send", args);
  const text = await body.clone().text();
  assert.ok(text.includes('name="meta"\r\nContent-Type: application/json\r\n\r\n{"a":1}\r\n'));
  const form = await body.formData();
  const files = await Promise.all([form.get("maybe").text(), form.get("many").text()]);
  assert.deepEqual([...files, form.get("note")], ["a", "b", "é\nb"]);
});

Deno.test("plain JSON is chosen over other kinds of it", async () => {
  const content = {
    "application/json-patch+json": { schema: { type: "array" } },
    "application/json": { schema: { properties: { name: string } } },
  };
  await using mcp = await openApi(post({ content }));
  const { headers } = await mcp.sent("send", { name: "Rex" });
  assert.equal(headers.get("content-type"), "application/json");
});

Deno.test("a name that loses its meaning keeps it in the description", async () => {
  const parameters = ["date<", "date>", "名前"].map((name) => ({ name, in: "query" }));
  parameters[0].description = "A day.";
  await using mcp = await openApi(post(undefined, { parameters }));
  assert.deepEqual(
    Object.values(mcp.tools[0].inputSchema.properties).map(({ description }) => description),
    ['The API\'s "date<". A day.', 'The API\'s "date>".', 'The API\'s "名前".'],
  );
});

Deno.test("a loosely written schema does not refuse what the API takes", async () => {
  const properties = {
    id: { allOf: [{ readOnly: true }] },
    version: { type: "string", enum: [1, 2] },
    tags: { type: "array", enum: ["a", "b"] },
    hook: { type: "string", format: "url" },
    size: { type: "integer", enum: [1, 2] },
  };
  await using mcp = await openApi(
    post(bodyOf("application/json", { properties, required: ["id"] })),
  );
  const args = { version: "1.0", tags: ["a"], hook: "http://localhost:3000/" };
  assert.deepEqual(await (await mcp.sent("send", args)).body.json(), args);
  assert.match((await mcp.call("send", { size: 3 })).text, /^size: /m);
});
