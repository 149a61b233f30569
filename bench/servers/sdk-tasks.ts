// The baseline of the tasks suite: the official SDK with its task store in memory.
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { InMemoryTaskStore, TasksExtension } from "@modelcontextprotocol/server/ext/tasks";
import process from "node:process";
import { z } from "zod";

const store = new InMemoryTaskStore();
const tasks = new TasksExtension(store);
const echoInput = { inputSchema: z.object({ text: z.string() }) };

async function start(ctx, work) {
  const task = await tasks.create(ctx);
  store.handle(task.taskId).complete({ content: [{ type: "text", text: work() }] });
  return task;
}

const handler = createMcpHandler(() => {
  const server = new McpServer({ name: "sdk", version: "1.0.0" }, { extensions: [tasks] });
  server.registerTool("echo-later", echoInput, ({ text }, ctx) => start(ctx, () => text));
  server.registerTool(
    "start-time",
    {},
    (ctx) => start(ctx, () => String(performance.timeOrigin + performance.now())),
  );
  server.registerTool("cpu", {}, () => ({
    content: [{ type: "text", text: JSON.stringify(process.cpuUsage()) }],
  }));
  return server;
});

Deno.serve({
  hostname: "127.0.0.1",
  port: 0,
  onListen: ({ port }) => console.log(`http://127.0.0.1:${port}/mcp`),
}, (request) => handler.fetch(request));
