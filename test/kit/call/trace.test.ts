import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { openBinding } from "../../support/clients.ts";
import { oldestTest, onOldest } from "../../support/oldest-deno.ts";
import { tempDir } from "../../support/process.ts";
import { until } from "../../support/wait.ts";
import { post2026, replyOf } from "../../support/wire.ts";

const main = fileURLToPath(new URL("traced-server.ts", import.meta.url));
const CLIENT_SPAN = "00f067aa0ba902b7";
const args = { text: "private-value" };

/** An OTLP receiver, and the variables that make Deno send to it. */
function receiver() {
  const bodies = [];
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    bodies.push(await request.json());
    return Response.json({});
  });
  const all = (outer, inner, leaf) =>
    bodies.flatMap((body) => body[outer] ?? []).flatMap((one) => one[inner])
      .flatMap((one) => one[leaf]);
  const spans = () => all("resourceSpans", "scopeSpans", "spans");
  return {
    bodies,
    spans,
    metrics: () => all("resourceMetrics", "scopeMetrics", "metrics"),
    span: (name, traceId) =>
      until(() => spans().find((one) => one.name === name && one.traceId === traceId), name),
    env: {
      OTEL_DENO: "true",
      OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${server.addr.port}`,
      OTEL_EXPORTER_OTLP_PROTOCOL: "http/json",
      OTEL_BSP_SCHEDULE_DELAY: "50",
      OTEL_METRIC_EXPORT_INTERVAL: "200",
    },
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
}

function newTrace() {
  const id = crypto.randomUUID().replaceAll("-", "");
  return { id, _meta: { traceparent: `00-${id}-${CLIENT_SPAN}-01` } };
}

const attributesOf = ({ attributes }) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, value.stringValue]));

async function checkTelemetry(t, launch) {
  await using otlp = receiver();
  await using mcp = await openBinding({ ...launch, main, env: { ...launch.env, ...otlp.env } });

  await t.step("a call's span is a child of the client's, and ctx.meta names it", async () => {
    const { id, _meta } = newTrace();
    const { text } = await mcp.call("inner", args, { _meta });
    const span = await otlp.span("tools/call inner", id);
    assert.equal(span.parentSpanId, CLIENT_SPAN);
    assert.equal(text, `00-${id}-${span.spanId}-01`);
    assert.equal(span.links.length, mcp.server ? 1 : 0);
    assert.deepEqual(attributesOf(span), {
      "mcp.method.name": "tools/call",
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": "inner",
      "mcp_kit.outcome": "ok",
    });
  });

  await t.step("a tool that another calls is its child", async () => {
    const { id, _meta } = newTrace();
    await mcp.call("outer", args, { _meta });
    const outer = await otlp.span("tools/call outer", id);
    assert.equal((await otlp.span("tools/call inner", id)).parentSpanId, outer.spanId);
  });

  await t.step("a task stays in the trace of the call that began it", async () => {
    await mcp.call("job");
    const jobs = () => otlp.spans().filter(({ name }) => name === "tools/call job");
    const last = await until(() =>
      jobs().find((span) => attributesOf(span)["mcp_kit.outcome"] === "ok")
    );
    assert.equal(last.traceId, jobs()[0].traceId);
    assert.equal(last.parentSpanId, jobs()[0].spanId);
  });

  await t.step("failures are marked", async () => {
    const { id, _meta } = newTrace();
    await mcp.call("fail", args, { _meta });
    await assert.rejects(mcp.call(args.text, {}, { _meta }));
    const failed = await otlp.span("tools/call fail", id);
    assert.equal(failed.status.code, 2);
    assert.equal(attributesOf(failed)["error.type"], "tool_error");
    assert.equal(attributesOf(await otlp.span("tools/call", id))["error.type"], "-32602");
  });

  await t.step("a traceparent that is not one starts a new trace", async () => {
    for (const traceparent of [7, { a: 1 }, "nonsense"]) {
      const { text } = await mcp.call("inner", args, { _meta: { traceparent, tracestate: 7 } });
      assert.match(text, /^00-[\da-f]{32}-[\da-f]{16}-01$/);
    }
  });

  if (mcp.server) {
    await t.step("a traceparent in the HTTP header is joined, too", async () => {
      const { id, _meta: headers } = newTrace();
      const params = { name: "inner", arguments: args };
      await replyOf(post2026(mcp.server.url, "tools/call", params, { headers }));
      const request = await otlp.span("POST", id);
      assert.equal((await otlp.span("tools/call inner", id)).parentSpanId, request.spanId);
    });
  }

  await t.step(
    "an outgoing request's span has the origin alone, and so has its error",
    async () => {
      const listen = { hostname: "127.0.0.1", port: 0, onListen() {} };
      const api = Deno.serve(listen, () => new Response());
      const base = `http://127.0.0.1:${api.addr.port}`;
      for (const after of [() => api.shutdown(), () => {}]) {
        const { id, _meta } = newTrace();
        await mcp.call("fetch", { ...args, base }, { _meta });
        await after();
        await otlp.span("tools/call fetch", id);
      }
      const sent = otlp.spans().filter(({ name }) => name === "GET").map(attributesOf);
      assert.ok(sent.some((attributes) => attributes["url.full"] === base));
      assert.ok(!JSON.stringify(otlp.bodies).includes(args.text));
    },
  );

  await t.step("durations are measured, and nothing holds an argument", async () => {
    const { id, _meta } = newTrace();
    await mcp.client.readResource({ uri: `notes://${args.text}`, _meta });
    const read = await otlp.span("resources/read", id);
    assert.equal(attributesOf(read)["mcp.resource.uri"], "notes://{id}");
    const point = await until(() =>
      otlp.metrics().filter(({ name }) => name === "mcp.server.operation.duration")
        .flatMap(({ histogram }) => histogram.dataPoints)
        .find((one) => attributesOf(one)["mcp.method.name"] === "resources/read")
    );
    assert.equal(Number(point.count), 1);
    assert.equal(point.explicitBounds[0], 0.01);
    assert.ok(!JSON.stringify(otlp.bodies).includes(args.text));
  });
}

Deno.test("telemetry over HTTP", (t) => checkTelemetry(t, { era: "2026", transport: "http" }));
Deno.test("telemetry over stdio", (t) => checkTelemetry(t, { era: "2025", transport: "stdio" }));
oldestTest("telemetry on the oldest Deno", async (t) => {
  using dir = tempDir();
  await checkTelemetry(t, { era: "2025", transport: "http", ...await onOldest(dir.path) });
});

Deno.test("with telemetry off, ctx.meta is what the client sent", async () => {
  await using mcp = await openBinding({ era: "2025", transport: "stdio", main });
  const { _meta } = newTrace();
  assert.equal((await mcp.call("inner", args, { _meta })).text, _meta.traceparent);
});
