import assert from "node:assert/strict";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { tool } from "../../../src/kit/mod.ts";
import { connect } from "../../../src/kit/testing.ts";
import { ERAS, openClient } from "../../support/clients.ts";
import { ROOT, startHttp, tempDir } from "../../support/process.ts";

const mimeType = "text/html;profile=mcp-app";
const extensions = { "io.modelcontextprotocol/ui": { mimeTypes: [mimeType] } };
const simple = (name, more) =>
  tool({ name, description: name, access: "open", run: () => "text", ...more });

Deno.test("a host finds a tool's page, with its CSP, in the project's static folder", async () => {
  using dir = tempDir();
  const source = (path) => JSON.stringify(pathToFileURL(join(ROOT, "src", path)));
  Deno.mkdirSync(join(dir.path, "static/mcp-ui"), { recursive: true });
  Deno.writeTextFileSync(join(dir.path, "static/mcp-ui/map.html"), "<p>Map");
  Deno.writeTextFileSync(
    join(dir.path, "main.ts"),
    `import { serve } from ${source("app/mod.ts")};
    import { defineServer, tool } from ${source("kit/mod.ts")};
    const one = (name, ui) => tool({ name, ui, description: name, access: "open", run: () => name });
    const csp = { connectDomains: ["https://tiles.example"] };
    await serve(defineServer({ name: "maps", version: "0", features: [
      one("show", { page: "map", csp, permissions: ["geolocation"] }),
      one("pan", { visibility: ["app"] }),
    ] }));`,
  );
  await using server = await startHttp({ main: join(dir.path, "main.ts") });
  for (const era of ERAS) {
    await using host = await openClient({ era, url: server.url, capabilities: { extensions } });
    const { client } = host;
    assert.deepEqual(client.getServerCapabilities().extensions, extensions);
    const [show, pan] = (await client.listTools()).tools;
    assert.deepEqual(pan._meta, { ui: { visibility: ["app"] } });
    assert.equal((await host.call("pan")).text, "pan");
    const uri = show._meta.ui.resourceUri;
    const csp = { connectDomains: ["https://tiles.example"], resourceDomains: [] };
    const _meta = { ui: { csp, permissions: { geolocation: {} } } };
    const [listed] = (await client.listResources()).resources;
    assert.deepEqual([listed.uri, listed.mimeType, listed._meta], [uri, mimeType, _meta]);
    const { contents } = await client.readResource({ uri });
    assert.deepEqual(contents, [{ uri, mimeType, text: "<p>Map", _meta }]);

    await using plain = await openClient({ era, url: server.url });
    assert.deepEqual((await plain.client.listTools()).tools.map(({ name }) => name), ["show"]);
    assert.equal((await plain.call("show")).text, "show");
  }
});

Deno.test("a page has the access of its tool, and goes when the tool is off", async () => {
  await using mcp = await connect([
    simple("open", { ui: "unbuilt" }),
    simple("closed", { ui: "unbuilt", access: ["admin"] }),
    simple("off", { ui: "unbuilt", enabled: false }),
  ], { caller: { id: "ana" } });
  const { resources } = await mcp.client.listResources();
  assert.deepEqual(resources.map(({ uri }) => uri), ["ui://open/unbuilt.html"]);
  await assert.rejects(mcp.read("ui://closed/unbuilt.html"), /not found/);
  await assert.rejects(mcp.read("ui://open/unbuilt.html"), /unbuilt\.html.*deno task build:mcp-ui/);
});

Deno.test("a server with no page does not offer Apps, and a page's name is no path", async () => {
  await using mcp = await connect([simple("plain")]);
  assert.equal(mcp.client.getServerCapabilities().extensions, undefined);
  assert.throws(() => simple("a", { ui: "../secret" }), /name of a folder in mcp-ui/);
});
