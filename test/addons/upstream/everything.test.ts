import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { upstream } from "../../../src/addons/upstream/mod.ts";
import { connect } from "../../../src/kit/testing.ts";
import { ERAS, openClient } from "../../support/clients.ts";
import { until } from "../../support/wait.ts";
import { toolNames } from "./servers.ts";

// Left out: the tools that fetch a URL, print the environment, or start timers in a session.
const CALLS = [
  ["echo", { message: "héllo \u{1F600}" }],
  ["get-sum", { a: 2, b: 0.5 }],
  ["get-tiny-image", {}],
  ["get-annotated-message", { messageType: "error", includeImage: true }],
  ["get-structured-content", { location: "Chicago" }],
  ["get-resource-links", { count: 4 }],
  ["get-resource-reference", { resourceType: "Text", resourceId: 3 }],
  ["get-resource-reference", { resourceType: "Text", resourceId: -1 }],
  ["trigger-long-running-operation", { duration: 0.02, steps: 2 }],
];
const PROMPTS = [
  ["simple-prompt", {}],
  ["args-prompt", { city: "Oslo" }],
  ["completable-prompt", { department: "Sales", name: "Eve" }],
  ["resource-prompt", { resourceType: "Text", resourceId: "2" }],
];

async function startEverything() {
  const permissions = ["--allow-read", "--allow-env", "--allow-net=127.0.0.1"];
  const child = new Deno.Command(Deno.execPath(), {
    args: ["run", "-q", "--frozen", "--config", "config.json", ...permissions, "serve.js"],
    cwd: fileURLToPath(new URL("everything", import.meta.url)),
    stdout: "piped",
  }).spawn();
  for await (const line of child.stdout.pipeThrough(new TextDecoderStream())) {
    return { url: line.trim(), [Symbol.asyncDispose]: () => (child.kill(), child.status) };
  }
  throw new Error("The reference server did not start.");
}

/** Without the time of day, which some results state, and the `_meta` that a relay adds. */
function comparable(result) {
  return JSON.parse(JSON.stringify(result, (key, value) => {
    if (key === "_meta" || key === "ttlMs" || key === "cacheScope") return undefined;
    if (key === "blob") value = atob(value);
    return typeof value === "string" ? value.replace(/\d+:\d\d:\d\d(\s[AP]M)?/, "TIME") : value;
  }));
}

Deno.test("server-everything gives the same results mounted as it does directly", async (t) => {
  await using everything = await startEverything();
  const { url } = everything;
  await using direct = await openClient({ era: "2025", url });

  for (const era of ERAS) {
    await using mcp = await connect([await upstream({ url, access: "open" })], { era });
    await until(async () => (await toolNames(mcp)).length > 0);
    const same = async (method, params, pick = (result) => result) => {
      const [got, want] = await Promise.all(
        [mcp, direct].map(({ client }) => client[method](params)),
      );
      assert.deepEqual(comparable(pick(got)), comparable(pick(want)));
      return want;
    };

    await t.step(`tools, on ${era}`, async () => {
      const callable = ({ tools }) =>
        tools.filter(({ execution }) => execution?.taskSupport !== "required")
          .map((one) => ({ ...one, execution: undefined }));
      await same("listTools", {}, callable);
      for (const [name, args] of CALLS) {
        await same("callTool", { name, arguments: args });
      }
    });

    await t.step(`resources, on ${era}`, async () => {
      const { resources } = await same("listResources");
      const { resourceTemplates } = await same("listResourceTemplates");
      assert.ok(resources.length > 0 && resourceTemplates.length > 0);
      for (const { uri } of resources) await same("readResource", { uri });
      for (const { uriTemplate: uri } of resourceTemplates) {
        await same("readResource", { uri: uri.replace("{resourceId}", "7") });
        const params = {
          ref: { type: "ref/resource", uri },
          argument: { name: "resourceId", value: "7" },
        };
        await same("complete", params);
      }
    });

    await t.step(`prompts, on ${era}`, async () => {
      await same(
        "listPrompts",
        {},
        ({ prompts }) => prompts.map((one) => ({ arguments: [], ...one })),
      );
      for (const [name, args] of PROMPTS) await same("getPrompt", { name, arguments: args });
      const { completion } = await same("complete", {
        ref: { type: "ref/prompt", name: "completable-prompt" },
        argument: { name: "name", value: "" },
        context: { arguments: { department: "Sales" } },
      });
      assert.ok(completion.values.length > 0);
    });
  }

  await t.step("under a prefix, the links in a result can be followed", async () => {
    await using mcp = await connect([await upstream({ url, access: "open", prefix: "ev" })]);
    await until(async () => (await toolNames(mcp)).length > 0);
    const { content } = await mcp.call("ev_get-resource-links", { count: 2 });
    const { uri } = content.find(({ mimeType, uri }) => mimeType && uri.includes("/text/"));
    assert.match(uri, /^ev\+demo:/);
    assert.match(await mcp.read(uri), /plaintext resource/);
  });
});
