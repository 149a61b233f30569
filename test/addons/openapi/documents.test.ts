import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { z } from "zod";
import { openApiTools } from "../../../src/addons/openapi/mod.ts";
import { setting } from "../../../src/kit/mod.ts";
import { githubDescription } from "../../support/npm-package.ts";
import { tempDir } from "../../support/process.ts";
import { document, openApi, startApi } from "./api.ts";

const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const taking = (schema) => ({
  post: { requestBody: { required: true, content: { "application/json": { schema } } } },
});

const YAML = `openapi: 3.1.0
servers: [{ url: "/api/{version}", variables: { version: { default: v2 } } }]
paths:
  /pets:
    post:
      operationId: addPet
      requestBody: { content: { application/json: { schema: { $ref: "parts/pet.yaml#/Pet" } } } }
  /lost:
    $ref: parts/lost.yaml
`;
const PET = `Pet: { properties: { age: { $ref: "#/Age" } } }\nAge: { type: integer }`;

Deno.test("YAML in several files is read as Windows saves it", async () => {
  using dir = tempDir();
  Deno.mkdirSync(join(dir.path, "parts"));
  Deno.writeTextFileSync(join(dir.path, "my #1.yaml"), `\ufeff${YAML.replaceAll("\n", "\r\n")}`);
  Deno.writeTextFileSync(join(dir.path, "parts/pet.yaml"), PET);
  await using mcp = await openApi(join(dir.path, "my #1.yaml"));
  assert.deepEqual(mcp.tools[0].inputSchema.properties, { age: { type: "integer" } });
  assert.equal(mcp.skipped[0].operation, "/lost");
  assert.match(mcp.skipped[0].reason, /lost.yaml could not be read/);
});

Deno.test("a description from a URL finds its parts and its server, and no other server's files", async () => {
  await using other = startApi(() => new Response("get: {}"));
  const files = {
    "/openapi.yaml": YAML.replace("parts/lost.yaml", other.url),
    "/parts/pet.yaml": PET,
  };
  await using api = startApi(({ url }) => new Response(files[new URL(url).pathname] ?? "added"));
  await using mcp = await openApi(`${api.url}/openapi.yaml`, { baseUrl: undefined });
  assert.equal((await mcp.call("addPet", { age: 3 })).text, "added");
  assert.equal(api.requests.at(-1).path, "/api/v2/pets");
  assert.deepEqual([mcp.names, other.requests], [["addPet"], []]);
});

Deno.test("what is not a description is refused with the cause", async () => {
  using dir = tempDir();
  const spec = join(dir.path, "api.json");
  const load = () => openApiTools({ spec, access: "open" });
  await assert.rejects(load(), /api.json could not be read: No such file/);
  Deno.writeTextFileSync(spec, '{"openapi": ');
  await assert.rejects(load(), /could not be read: .*JSON/);
  for (const encoding of ["utf16le", "latin1"]) {
    Deno.writeFileSync(spec, Buffer.from("openapi: 3.0.0 # Köln", encoding));
    await assert.rejects(load(), /not saved as UTF-8/);
  }
  Deno.writeTextFileSync(spec, "<html></html>");
  await assert.rejects(load(), /has no "openapi"/);
  Deno.writeTextFileSync(spec, JSON.stringify(document({ "/x": { get: {} } })));
  await assert.rejects(load(), /pass baseUrl/);
});

Deno.test("Swagger 2 is upgraded", async () => {
  const tags = { name: "tags", in: "query", type: "array", items: { type: "string" } };
  const pet = { name: "pet", in: "body", schema: { $ref: "#/definitions/Pet" } };
  const photo = { name: "photo", in: "formData", type: "file" };
  await using mcp = await openApi({
    swagger: 2,
    paths: {
      "/pets": { post: { parameters: [tags, pet] } },
      "/photo": { post: { consumes: ["multipart/form-data"], parameters: [photo] } },
    },
    definitions: { Pet: { type: "object", properties: { name: { type: "string" } } } },
  });
  const { path, body } = await mcp.sent("post_pets", { tags: ["a", "b"], name: "Rex" });
  assert.deepEqual([path, await body.json()], ["/pets?tags=a,b", { name: "Rex" }]);
  const form = await (await mcp.sent("post_photo", { photo: "YQ==" })).body.formData();
  assert.equal(await form.get("photo").text(), "a");
});

Deno.test("Swagger 2 keeps the delimiters of its lists, and a form's required fields", async () => {
  const list = (name, place, more) => ({ name, in: place, type: "array", ...more });
  const parameters = [
    list("q", "query", { collectionFormat: "tsv" }),
    list("h", "header", { collectionFormat: "pipes" }),
    list("f", "formData", { required: true }),
  ];
  await using mcp = await openApi({ swagger: "2.0", paths: { "/x": { post: { parameters } } } });
  assert.deepEqual(mcp.tools[0].inputSchema.required, ["f"]);
  const two = ["a", "b"];
  const { path, headers, body } = await mcp.sent("post_x", { q: two, h: two, f: two });
  assert.deepEqual(
    [path, headers.get("h"), (await body.formData()).getAll("f")],
    ["/x?q=a%09b", "a|b", ["a,b"]],
  );
});

Deno.test("Swagger 2 is reached over https unless it says otherwise, or is local", async () => {
  const cases = [
    [{ host: "api.test" }, "https://api.test/x"],
    [{ host: "api.test", schemes: ["http", "https"] }, "https://api.test/x"],
    [{ host: "api.test", schemes: ["http"] }, "http://api.test/x"],
    [{ host: "localhost:8080" }, "http://localhost:8080/x"],
  ];
  const client = { fetch: (url) => Promise.resolve(new Response(String(url))) };
  for (const [where, expected] of cases) {
    const spec = { swagger: "2.0", ...where, paths: { "/x": { get: {} } } };
    await using mcp = await openApi(spec, { baseUrl: undefined, client });
    assert.equal((await mcp.call("get_x")).text, expected);
  }
});

Deno.test("baseUrl may be a setting, which is checked at start-up", async () => {
  const baseUrl = setting({ env: "TEST_URL", schema: z.string(), description: "The API" });
  const open = (TEST_URL) =>
    openApi(document({ "/x": { get: {} } }), { baseUrl, client: { settings: { TEST_URL } } });
  await using api = startApi();
  await using mcp = await open(`${api.url}/v1/`);
  await mcp.call("get_x");
  assert.equal(api.requests[0].path, "/v1/x");
  await assert.rejects(open("api.internal"), /TEST_URL must start with http/);
});

Deno.test("circular schemas are checked at every depth, and others are written inline", async () => {
  const schemas = {
    Node: { properties: { size: ref("Size"), children: { type: "array", items: ref("Node") } } },
    Size: { type: "number", minimum: 0, exclusiveMinimum: true, example: 1 },
    Pet: { oneOf: [ref("Cat")], properties: { friend: ref("Cat") } },
    Cat: { allOf: [ref("Pet"), { required: ["lives"] }] },
  };
  const paths = { "/tree": taking(ref("Node")), "/pet": taking(ref("Pet")) };
  await using mcp = await openApi(document(paths, { schemas }));
  const { size } = mcp.tools[0].inputSchema.properties;
  assert.deepEqual(size, { type: "number", exclusiveMinimum: 0 });
  const tree = (size) => ({ children: [{ children: [{ size }] }] });
  assert.deepEqual(await (await mcp.sent("post_tree", tree(1))).body.json(), tree(1));
  assert.match((await mcp.call("post_tree", tree(0))).text, /children\[0\].children\[0\].size/);
  await mcp.sent("post_pet", { body: { lives: 9, friend: { lives: 1 } } });
  assert.match((await mcp.call("post_pet", { body: {} })).text, /lives/);
});

Deno.test("a read-only schema is left out of a body, and not out of the parameters", async () => {
  const parameters = [{ name: "id", in: "path", schema: ref("Id") }];
  const body = { properties: { serial: ref("Id"), name: {} } };
  const schemas = { Id: { type: "integer", readOnly: true } };
  await using mcp = await openApi(
    document({ "/{id}": { parameters, ...taking(body) } }, { schemas }),
  );
  assert.deepEqual(mcp.tools[0].inputSchema.properties, { id: { type: "integer" }, name: {} });
});

Deno.test("references that double at every level give a small schema", async () => {
  const schemas = { S40: { type: "string" } };
  for (let i = 0; i < 40; i++) {
    schemas[`S${i}`] = { properties: { a: ref(`S${i + 1}`), b: ref(`S${i + 1}`) } };
  }
  await using mcp = await openApi(document({ "/x": taking(ref("S0")) }, { schemas }));
  assert.ok(JSON.stringify(mcp.tools).length < 200_000);
  await mcp.sent("post_x", { a: { b: {} } });
});

Deno.test("an operation that cannot be served is reported by name, and the rest work", async () => {
  const paths = {
    "/dangling": taking(ref("Missing")),
    "/loop": taking(ref("Loop")),
    "/mixed": { post: { requestBody: { content: { "multipart/mixed": {} } } } },
    "/good": {
      put: { $ref: "#/lost" },
      trace: {},
      query: {},
      additionalOperations: { COPY: {} },
      get: { responses: { 200: { $ref: "#/nowhere" } } },
    },
  };
  await using mcp = await openApi(document(paths, { schemas: { Loop: ref("Loop") } }));
  assert.deepEqual(mcp.skipped.map(({ operation, reason }) => `${operation}: ${reason}`), [
    "COPY /good: COPY is not supported",
    'PUT /good: the reference "#/lost" points at nothing',
    'post_dangling (POST /dangling): the reference "#/components/schemas/Missing" points at nothing',
    'post_loop (POST /loop): the reference "#/components/schemas/Loop" only leads to itself',
    "post_mixed (POST /mixed): its body is multipart/mixed, which cannot be sent",
    "trace_good (TRACE /good): fetch cannot send TRACE",
    "query_good (QUERY /good): QUERY is not supported",
  ]);
  assert.equal((await mcp.sent("get_good")).path, "/good");
});

Deno.test("names are valid and unique, and each leads to its own operation", async () => {
  const ids = [
    "pets/list",
    "pets.list",
    "pets/list",
    "créer",
    "一覧",
    "x".repeat(70),
    "x".repeat(71),
  ];
  const paths = Object.fromEntries(
    ids.map((operationId, i) => [`/${i}`, { get: { operationId } }]),
  );
  await using mcp = await openApi(document(paths), { prefix: "zoo" });
  assert.deepEqual([mcp.names[0], mcp.names[3]], ["zoo_pets_list", "zoo_creer"]);
  assert.equal(new Set(mcp.names).size, ids.length);
  for (const [i, name] of mcp.names.entries()) assert.equal((await mcp.sent(name)).path, `/${i}`);
});

Deno.test("filters and access choose the tools, and a misspelt filter is refused", async () => {
  const spec = document({
    "/pets": { get: { tags: ["pets"] }, post: { tags: ["pets"], operationId: "pets/add" } },
    "/pets/{id}": { delete: {} },
    "/petshop": { get: {} },
  });
  const names = async (options) => {
    await using mcp = await openApi(spec, options);
    return mcp.names;
  };
  assert.deepEqual(await names({ include: { tags: ["pets"] } }), ["get_pets", "pets_add"]);
  assert.deepEqual(
    await names({ include: { paths: ["/pets"] }, exclude: { operations: ["pets/add"] } }),
    ["get_pets", "delete_pets_id"],
  );
  assert.deepEqual(await names({ include: ({ method }) => method === "POST" }), ["pets_add"]);
  await assert.rejects(names({ exclude: { tags: ["pest"] } }), /"pest", which matches no/);
  await assert.rejects(names({ exclude: { tag: ["pets"] } }), /takes lists of tags/);
  await assert.rejects(names({ access: () => undefined }), /needs access/);

  const access = ({ method }) => method === "GET" ? "open" : ["write"];
  await using mcp = await openApi(spec, { access, client: { caller: { id: "ann" } } });
  assert.deepEqual(mcp.names, ["get_pets", "get_petshop"]);
  await assert.rejects(mcp.call("pets_add"), /Unknown tool/);
});

Deno.test("every operation of GitHub's description becomes a tool", async () => {
  const path = await githubDescription();
  const operations = Object.values(JSON.parse(Deno.readTextFileSync(path)).paths)
    .flatMap((item) => Object.values(item)).filter(({ operationId }) => operationId);
  await using mcp = await openApi(path);
  assert.ok(operations.length > 1000);
  assert.deepEqual([mcp.tools.length, mcp.skipped], [operations.length, []]);
  const issue = { title: "Hello", labels: ["bug"] };
  const sent = await mcp.sent("issues_create", { owner: "ann", repo: "notes", ...issue });
  assert.deepEqual([sent.path, await sent.body.json()], ["/repos/ann/notes/issues", issue]);
});
