import assert from "node:assert/strict";
import { run, tempDir } from "../../support/process.ts";

const env = { MCP_HTTP_BEARER_TOKEN: "0123456789abcdef0123456789abcdef", MCP_PORT: "4000" };
const url = "http://localhost:4000/mcp";
const bearer = (token) => ({ Authorization: `Bearer ${token}` });

for (
  const [host, where, expected] of [
    ["claude-code", ".mcp.json", {
      type: "http",
      url,
      headers: bearer("${MCP_HTTP_BEARER_TOKEN}"),
    }],
    ["cursor", ".cursor/mcp.json", { url, headers: bearer("${env:MCP_HTTP_BEARER_TOKEN}") }],
    ["vscode", ".vscode/mcp.json", {
      type: "http",
      url,
      headers: bearer("${input:fixture-token}"),
    }],
    ["claude-desktop", "claude_desktop_config.json", {
      command: "npx",
      args: ["-y", "mcp-remote", url, "--header", "Authorization:${AUTH}"],
      env: { AUTH: "Bearer YOUR_TOKEN" },
    }],
  ]
) {
  Deno.test(`connect ${host} --http names the token, and says where the file goes`, async () => {
    const { stdout, stderr } = await run({ args: ["connect", host, "--http"], env });
    const file = JSON.parse(stdout);
    assert.deepEqual(file[host === "vscode" ? "servers" : "mcpServers"].fixture, expected);
    assert.equal(file.inputs?.[0].id, host === "vscode" ? "fixture-token" : undefined);
    assert.ok(stderr.includes(where));
  });
}

Deno.test("the HTTP form has a header once a token has been issued", async () => {
  using dir = tempDir();
  const headers = async () => {
    const { stdout } = await run({ dir: dir.path, args: ["connect", "cursor", "--http"] });
    return JSON.parse(stdout).mcpServers.fixture.headers;
  };
  assert.equal(await headers(), undefined);
  await run({ dir: dir.path, args: ["token", "add", "ada"] });
  assert.deepEqual(await headers(), bearer("${env:MCP_HTTP_BEARER_TOKEN}"));
});

Deno.test("the stdio form carries this shell's settings, but not its secrets", async () => {
  const env = { FIXTURE_SECRET: "sk-12345" };
  const { stdout, stderr } = await run({ args: ["connect", "vscode", "--max-call-ms=9"], env });
  const entry = JSON.parse(stdout).servers.fixture;
  assert.deepEqual([entry.type, entry.env.MCP_MAX_CALL_MS], ["stdio", "9"]);
  assert.match(stderr, /FIXTURE_SECRET is a secret/);
  assert.doesNotMatch(stdout + stderr, /sk-12345/);
});

Deno.test("an unknown host gets the list of known ones", async () => {
  const { code, stderr } = await run({ args: ["connect", "zed"] });
  assert.equal(code, 1);
  assert.match(stderr, /claude-desktop\|claude-code\|cursor\|vscode/);
});
