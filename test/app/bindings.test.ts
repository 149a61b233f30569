import assert from "node:assert/strict";
import { BINDINGS, openBinding } from "../support/clients.ts";
import { until } from "../support/wait.ts";

for (const binding of BINDINGS) {
  Deno.test(`${binding.era} over ${binding.transport}`, async (t) => {
    await using mcp = await openBinding({
      ...binding,
      capabilities: { elicitation: {} },
      handlers: {
        "elicitation/create": () => ({ action: "accept", content: { name: "Ada", confirm: true } }),
      },
    });

    await t.step("lists, calls, reads and gets a prompt", async () => {
      assert.equal((await mcp.client.listTools()).tools[0].name, "echo");
      assert.equal((await mcp.call("echo", { text: "héllo\n🌍" })).text, "héllo\n🌍");
      assert.equal((await mcp.client.readResource({ uri: "counts://none" })).contents[0].text, "0");
      const { messages } = await mcp.client.getPrompt({
        name: "greet",
        arguments: { name: "Ada" },
      });
      assert.deepEqual(messages, [{ role: "user", content: { type: "text", text: "Greet Ada" } }]);
    });

    await t.step("answers two questions, and runs each step once", async () => {
      const { structuredContent } = await mcp.call("two-questions");
      assert.deepEqual(structuredContent, { name: "Ada", before: 1, acted: 1 });
    });

    await t.step("gets a task's result by just calling it", async () => {
      assert.equal((await mcp.call("job", { sleepMs: 30 })).text, "job 1");
    });

    await t.step("gets progress, and log messages at its level", async () => {
      const _meta = binding.era === "2026"
        ? { "io.modelcontextprotocol/logLevel": "error" }
        : undefined;
      if (!_meta) await mcp.client.setLoggingLevel("error");
      const seen = [];
      await mcp.call("chatter", { times: 4, ms: 50 }, {
        _meta,
        onprogress: ({ progress }) => seen.push(progress),
      });
      assert.deepEqual(seen.slice(0, 3), [1, 2, 3]);
      const logged = () => mcp.notices.filter(({ method }) => method === "notifications/message");
      await until(() => logged().length >= 2);
      assert.deepEqual(logged().map(({ params }) => params.data), [2, 4]);
    });

    await t.step("hears of a change that it subscribed to", async () => {
      await mcp.subscribe("counts://count");
      await mcp.call("count");
      const notice = await until(() =>
        mcp.notices.find(({ method }) => method === "notifications/resources/updated")
      );
      assert.equal(notice.params.uri, "counts://count");
    });
  });
}
