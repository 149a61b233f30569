import assert from "node:assert/strict";
import { join } from "node:path";
import { openClient } from "../support/clients.ts";
import { ROOT, startHttp, tempDir } from "../support/process.ts";

Deno.test("aisearch://docs finds the manual from any working directory", async () => {
  using elsewhere = tempDir();
  await using server = await startHttp({ main: join(ROOT, "main.ts"), cwd: elsewhere.path });
  await using mcp = await openClient({ era: "2026", url: server.url });
  const query = "How do I use Cloudflare AI Search?";
  const uri = `aisearch://docs?${new URLSearchParams({ query })}`;
  const [{ text }] = (await mcp.client.readResource({ uri })).contents;
  assert.equal(JSON.parse(text).sources[0].url, "docs/search.md#cloudflare-ai-search");
  assert.equal((await mcp.call("search-docs", { query })).text, text);
});
