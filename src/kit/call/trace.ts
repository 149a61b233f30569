// OpenTelemetry's conventions for an MCP server: docs/gen-ai/mcp.md in the repository
// open-telemetry/semantic-conventions-genai. This module is loaded only when telemetry is on.
import {
  type Attributes,
  type Context,
  context,
  createTraceState,
  isSpanContextValid,
  metrics,
  ROOT_CONTEXT,
  SpanKind,
  SpanStatusCode,
  trace,
} from "@opentelemetry/api";
import { ErrorCode, RpcError } from "../errors.ts";
import type { Server } from "../features/server.ts";
import { andThen, type MaybePromise } from "../maybe-promise.ts";
import type { Registry } from "../registry.ts";
import type { Runtime } from "../runtime.ts";
import { hideUrls } from "./hide-urls.ts";
import { type Outcome, summarize } from "./outcome.ts";
import type { Call, runCall } from "./pipeline.ts";

export type Trace = (runtime: Runtime, call: Call, run: typeof runCall) => MaybePromise<Outcome>;

const METHODS = { tool: "tools/call", prompt: "prompts/get", resource: "resources/read" };
const TRACEPARENT = /^00-([\da-f]{32})-([\da-f]{16})-([\da-f]{2})$/;
const SECONDS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300];

/** Records a span and a duration for each pass through a handler. */
export function tracing({ name, version }: Server): Trace {
  const tracer = trace.getTracer(name, version);
  hideUrls(tracer);
  const duration = metrics.getMeter(name, version).createHistogram(
    "mcp.server.operation.duration",
    { unit: "s", advice: { explicitBucketBoundaries: SECONDS } },
  );

  return (runtime, call, run) => {
    const { title, attributes } = describe(runtime.registry, call);
    // A task's ambient span is that of whichever request happened to wake the worker.
    const ambient = call.journal?.isTask ? ROOT_CONTEXT : context.active();
    const parent = parentOf(call, ambient);
    const transport = trace.getSpanContext(ambient);
    const span = tracer.startSpan(title, {
      kind: call.parent ? SpanKind.INTERNAL : SpanKind.SERVER,
      attributes,
      links: transport && parent !== ambient && !call.parent ? [{ context: transport }] : [],
    }, parent);
    const active = trace.setSpan(parent, span);
    const { traceId, spanId, traceFlags } = span.spanContext();
    const traceparent = `00-${traceId}-${spanId}-0${traceFlags & 1}`;
    if (isSpanContextValid(span.spanContext())) call.meta = { ...call.client.meta, traceparent };

    const startedAt = performance.now();
    const end = (outcome: Outcome): Outcome => {
      const errors = errorsOf(outcome);
      // The status gets no message, since an error's text may quote an argument.
      if (errors["error.type"]) span.setStatus({ code: SpanStatusCode.ERROR });
      span.setAttributes({ ...errors, "mcp_kit.outcome": summarize(outcome) }).end();
      duration.record((performance.now() - startedAt) / 1000, { ...attributes, ...errors });
      return outcome;
    };
    try {
      return andThen(context.with(active, () => run(runtime, call)), end);
    } catch (error) {
      const code = error instanceof RpcError ? error.fault.code : ErrorCode.internal;
      end({ error: { code, message: "" } });
      throw error;
    }
  };
}

/** The span of the calling tool, or else the one that the client names, or else the request's. */
function parentOf({ parent, client }: Call, ambient: Context): Context {
  const { traceparent, tracestate } = parent?.pass.call.meta ?? client.meta ?? {};
  // The API's `propagation` would do this, but on Deno 2.5, which Deploy runs, it does nothing.
  const [, traceId, spanId, flags] =
    typeof traceparent === "string" && traceparent.match(TRACEPARENT) || [];
  const named = { traceId, spanId, traceFlags: parseInt(flags, 16), isRemote: !parent };
  if (!traceId || !isSpanContextValid(named)) return ambient;
  const traceState = typeof tracestate === "string" ? createTraceState(tracestate) : undefined;
  return trace.setSpanContext(ROOT_CONTEXT, { ...named, traceState });
}

/** Every value here is the author's. What a client chose would leak, and make endless series. */
function describe(registry: Registry, call: Call): { title: string; attributes: Attributes } {
  const { kind, name, handler } = call;
  const feature = registry.lookUp(kind, name);
  const isList = handler && handler === registry.resources.get(name)?.instances;
  const method = isList ? "resources/list" : handler ? "completion/complete" : METHODS[kind];
  const attributes: Attributes = { "mcp.method.name": method };
  if (kind === "tool") attributes["gen_ai.operation.name"] = "execute_tool";
  if (!feature) return { title: method, attributes };
  if (kind === "resource") {
    // The template, not the URI that was asked for: its variables are arguments.
    attributes["mcp.resource.uri"] = Object(handler ?? feature).uri;
    return { title: method, attributes };
  }
  attributes[`gen_ai.${kind}.name`] = feature.name;
  return { title: `${method} ${feature.name}`, attributes };
}

function errorsOf(outcome: Outcome): Attributes {
  if ("interrupted" in outcome) return { "error.type": "interrupted" };
  if ("result" in outcome && outcome.result.isError) return { "error.type": "tool_error" };
  if (!("error" in outcome)) return {};
  const code = String(outcome.error.code);
  return { "error.type": code, "rpc.response.status_code": code };
}
