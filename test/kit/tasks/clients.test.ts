import assert from "node:assert/strict";
import {
  createTaskSessionFromClient,
  resultFromTaskOutcome,
} from "@modelcontextprotocol/ext-tasks/client";
import { z } from "zod";
import { connect } from "../../../src/kit/testing.ts";
import { ERAS, openClient } from "../../support/clients.ts";
import { tempDir } from "../../support/process.ts";
import { startTaskServer, WITH_TASKS } from "../../support/tasks.ts";
import { until } from "../../support/wait.ts";
import { post2026, replyOf } from "../../support/wire.ts";
import { instance, task } from "./instance.ts";

const handleIn = (text) => JSON.parse(text.match(/check-job with (\{.*?\})/)[1]);
const sampled = (params) => ({
  role: "assistant",
  model: "test",
  content: { type: "text", text: `Asked to: ${params.messages[0].content.text}` },
});

Deno.test("the tasks extension's own client", async (t) => {
  await using server = await startTaskServer();
  const { url } = server;
  await using mcp = await openClient({ era: "2026", url, capabilities: WITH_TASKS });
  await using session = createTaskSessionFromClient(mcp.client, {
    endpointId: "test",
    v2RequestFraming: {
      protocolVersion: "2026-07-28",
      clientInfo: { name: "test", version: "0" },
      clientCapabilities: WITH_TASKS,
    },
    // The package frames and checks the messages, and leaves it to its host to send them.
    async rawDispatch({ method, params }) {
      const capabilities = params._meta["io.modelcontextprotocol/clientCapabilities"];
      const { result, error } = await replyOf(post2026(url, method, params, { capabilities }));
      return error ? { kind: "error", error } : { kind: "result", result };
    },
    onInputRequest: ({ kind, params }) =>
      Promise.resolve(
        kind === "sampling" ? sampled(params) : { action: "accept", content: { name: "Ada" } },
      ),
  });
  const textOf = async (execution) =>
    resultFromTaskOutcome((await execution.settle()).outcome).content[0].text;

  await t.step("gets a task, and then its result", async () => {
    const execution = await session.callTool("echo-later", { text: "hello", ms: 100 });
    assert.deepEqual([execution.kind, await textOf(execution)], ["task", "hello"]);
  });

  await t.step("answers a question and a sampling request from inside a task", async () => {
    assert.equal(await textOf(await session.callTool("interview")), "Asked to: Greet Ada");
  });

  await t.step("sees progress, and cancels", async () => {
    const execution = await session.callTool("echo-later", { text: "never", ms: 600_000 });
    const controller = session.task(execution.handle.taskId);
    await until(async () => (await controller.snapshot()).statusMessage === "Sleeping");
    await execution.cancel();
    assert.equal((await controller.result()).status, "cancelled");
  });
});

Deno.test("the SDK's v1 client gets a long task's result, across a restart", async () => {
  using dir = tempDir();
  const options = { dir: dir.path, args: ["--max-task-wait-ms", "500", "--max-lease-ms", "1000"] };
  const gate = `${dir.path}/gate`;
  await using first = await startTaskServer(options);
  await using mcp = await openClient({
    era: "2025",
    url: first.url,
    capabilities: { elicitation: {}, sampling: {} },
    handlers: {
      "elicitation/create": () => ({ action: "accept", content: { name: "Ada" } }),
      "sampling/createMessage": sampled,
    },
  });
  const resultOf = async ({ text }) => {
    while (text.startsWith("Not done yet")) {
      ({ text } = await mcp.call("check-job", handleIn(text)));
    }
    return text;
  };
  assert.equal(await resultOf(await mcp.call("interview")), "Asked to: Greet Ada");

  const notYet = await mcp.call("gated", { gate });
  await first.stop("SIGKILL");
  await Deno.writeTextFile(gate, "");
  await using second = await startTaskServer({ ...options, port: first.port });
  assert.equal(await resultOf(notYet), String(second.child.pid));
});

for (const era of ERAS) {
  Deno.test(`a ${era} client without the extension`, async (t) => {
    let [started, gate] = [0, Promise.withResolvers()];
    const slow = task("slow", async (_, ctx) => {
      const number = await ctx.step("start", () => ++started);
      ctx.progress(1, 2, "half way");
      await ctx.step("wait", () => gate.promise);
      return { number };
    }, { output: z.object({ number: z.number() }) });
    await using mcp = await connect([slow], { era, limits: { maxTaskWaitMs: 50, maxDrainMs: 1 } });
    const finish = (call) => {
      gate.resolve();
      return until(async () => (await call()).structuredContent).finally(() =>
        gate = Promise.withResolvers()
      );
    };

    await t.step("gets a handle, and a repeat joins the job until its result is in", async () => {
      const handle = handleIn((await mcp.call("slow")).text);
      assert.deepEqual(handleIn((await mcp.call("slow")).text), handle);
      await until(async () => (await mcp.call("check-job", handle)).text.includes("(half way)"));
      assert.deepEqual(await finish(() => mcp.call("slow")), { number: 1 });
      assert.deepEqual((await mcp.call("check-job", handle)).structuredContent, { number: 1 });
    });

    await t.step("cancels a job, after which a repeat starts another", async () => {
      const handle = handleIn((await mcp.call("slow")).text);
      await until(() => started === 2);
      const { text } = await mcp.call("check-job", { ...handle, cancel: true });
      assert.equal(text, "The job was cancelled.");
      assert.deepEqual(await finish(() => mcp.call("slow")), { number: 3 });
    });

    await t.step("gets progress while it waits, and joins the job after giving up", async () => {
      await using patient = await connect([slow], { era, store: mcp.store });
      const giveUp = new AbortController();
      const options = { signal: giveUp.signal, onprogress: ({ message }) => giveUp.abort(message) };
      await assert.rejects(patient.client.callTool({ name: "slow" }, options), /half way/);
      const keys = () => Array.fromAsync(mcp.store.database.list("own/", "own0"), ({ key }) => key);
      await until(async () => (await keys()).some((key) => key.includes("/pending/")));
      assert.deepEqual(await finish(() => mcp.call("slow")), { number: 4 });
    });
  });
}

Deno.test("the job tool exists only if the server has a task", async () => {
  for (const [isTask, names] of [[true, ["work", "check-job"]], [false, ["work"]]]) {
    await using mcp = await connect([task("work", () => {}, { task: isTask })]);
    assert.deepEqual((await mcp.client.listTools()).tools.map(({ name }) => name), names);
  }
});

Deno.test("a task that asked first is not the answer to the next call", async () => {
  let runs = 0;
  await using server = await instance([task("it", async (_, ctx) => {
    if (!await ctx.confirm("Go?")) return "no";
    await ctx.background();
    return String(await ctx.step("count", () => ++runs));
  }, { task: "manual" })]);
  for (const expected of ["1", "2"]) {
    const { requestState, inputRequests = {} } = await server.call("it");
    const yes = { action: "accept", content: { confirm: true } };
    const inputResponses = { [Object.keys(inputRequests)[0]]: yes };
    assert.ok(requestState, "each call asks");
    const params = { name: "it", requestState, inputResponses };
    assert.equal(await server.text((await server.request("tools/call", params)).taskId), expected);
  }
});
