import assert from "node:assert/strict";
import { openClient } from "../../support/clients.ts";
import { oldestTest, onOldest } from "../../support/oldest-deno.ts";
import { tempDir } from "../../support/process.ts";
import { until } from "../../support/wait.ts";
import { entry, listen, oldServer, startRelay, text, toolNames } from "./servers.ts";

oldestTest(
  "on Deno Deploy's runtime, list changes come in and this server's span goes out",
  async () => {
    using dir = tempDir();
    const tools = [entry("a")];
    const echoTrace = ({ _meta }) => text(_meta.traceparent);
    await using old = oldServer({ "tools/list": () => ({ tools }), "tools/call": echoTrace });
    await using collector = listen(() => Response.json({}));
    const { env, ...oldest } = await onOldest(dir.path);
    const otel = { OTEL_DENO: "true", OTEL_EXPORTER_OTLP_ENDPOINT: collector.url };
    await using relay = await startRelay(
      { ...env, ...otel, UP_URL: old.url, PREFIX: "old" },
      oldest,
    );
    await using mcp = await openClient({ era: "2025", url: relay.url });

    tools.push(entry("b"));
    const isListed = async () => (await old.announce(), (await toolNames(mcp)).includes("old_b"));
    await until(isListed, "the notice, well before the next poll", 20_000);
    const _meta = { traceparent: `00-${"a".repeat(32)}-${"b".repeat(16)}-01` };
    assert.match((await mcp.call("old_b", {}, { _meta })).text, /^00-a{32}-(?!b{16})\w{16}-01$/);
  },
);
