import assert from "node:assert/strict";
import { audio, link, prompt } from "../../../src/kit/mod.ts";
import { connect } from "../../../src/kit/testing.ts";
import { oneTool } from "../../support/one-tool.ts";
import { startHttp } from "../../support/process.ts";
import { post, replyOf } from "../../support/wire.ts";

const run = () => [link("notes://1", { name: "Plan" }), audio("AAAA", "audio/wav")];
const features = [oneTool({ run }), prompt({ name: "it", description: "It", access: "open", run })];

Deno.test("an empty array of params is no params", async () => {
  await using server = await startHttp();
  const { result } = await replyOf(post(server.url, { id: 1, method: "tools/list", params: [] }));
  assert.equal(result.tools[0].name, "echo");
});

for (
  const [protocolVersion, types] of [
    ["2024-11-05", ["text", "resource"]],
    ["2025-03-26", ["text", "audio"]],
    ["2025-06-18", ["resource_link", "audio"]],
  ]
) {
  Deno.test(`a client of ${protocolVersion} gets only the content types that it knows`, async () => {
    await using mcp = await connect(features, { era: "2025" });
    const clientInfo = { name: "old", version: "0" };
    const params = { protocolVersion, capabilities: {}, clientInfo };
    await mcp.client.request({ method: "initialize", params });
    const { content } = await mcp.call("it");
    assert.deepEqual(content.map(({ type }) => type), types);
    assert.match(JSON.stringify(content), /notes:\/\/1.*AAAA/);
    assert.deepEqual((await mcp.prompt("it")).messages.map((one) => one.content), content);
  });
}
