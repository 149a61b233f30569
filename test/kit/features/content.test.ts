import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { image, link } from "../../../src/kit/mod.ts";
import { connect } from "../../../src/kit/testing.ts";
import { openResource } from "../../support/features.ts";
import { connectTool } from "../../support/one-tool.ts";

const bytes = new Uint8Array([1, 2]);

Deno.test("bytes are base64 in each of their forms", async () => {
  await using tool = await connectTool({ run: () => [bytes, bytes.buffer, Buffer.from(bytes)] });
  assert.equal((await tool.call("it")).text, '["AQI=","AQI=","AQI="]');
  await using mcp = await connect([openResource("it://file", () => bytes.buffer)]);
  assert.equal((await mcp.client.readResource({ uri: "it://file" })).contents[0].blob, "AQI=");
});

Deno.test("what has yet to be awaited or read fails the call, and is not sent as {}", async () => {
  for (
    const [value, name] of [
      [new Response("hi"), "Response"],
      [{ rows: Promise.resolve([]) }, "Promise"],
      [new Blob(["hi"]), "Blob"],
      [new Map().values(), "Iterator"],
    ]
  ) {
    await using mcp = await connectTool({ run: () => value });
    assert.equal((await mcp.call("it")).isError, true);
    assert.match(mcp.log[0].cause, new RegExp(`holds an unread ${name}`));
  }
});

Deno.test("content stays content beside data, and a link always has a name", async () => {
  const run = () => [image(bytes, "image/png"), { width: 1 }, link("a://b", { name: undefined })];
  await using mcp = await connectTool({ run });
  assert.deepEqual((await mcp.call("it")).content, [
    { type: "image", data: "AQI=", mimeType: "image/png" },
    { type: "text", text: '{"width":1}' },
    { type: "resource_link", uri: "a://b", name: "a://b" },
  ]);
});
