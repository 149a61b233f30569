import { Buffer } from "node:buffer";
import { z } from "zod";
import { type Ending, failure } from "../call/outcome.ts";
import { type Call, runCall } from "../call/pipeline.ts";
import type { Kind } from "../features/handler.ts";
import { andThen, type MaybePromise } from "../maybe-promise.ts";
import { admit, type ListName } from "../registry.ts";
import { serveCall } from "../runs/serve-call.ts";
import type { Runtime } from "../runtime.ts";
import { checkHeaderParams, type Request } from "./envelope.ts";
import { LINKS_SINCE, withOldContent } from "./old-content.ts";
import { invalidParam, paramsOf, textParam } from "./params.ts";

const MAX_URI_CHARS = 8192;

/** A list that is already JSON. */
export interface PreparedList {
  list: ListName;
  json: string;
}

export function callTool(runtime: Runtime, request: Request): MaybePromise<Ending> {
  const name = textParam(request, "name");
  const tool = runtime.registry.tools.get(name);
  if (tool && tool.headerParams.length > 0) {
    checkHeaderParams(request, admit(tool, "tool", name, request.caller).headerParams);
  }
  return serve(runtime, request, "tool", name, request.params.arguments ?? {});
}

export function getPrompt(runtime: Runtime, request: Request): MaybePromise<Ending> {
  const name = textParam(request, "name");
  return serve(runtime, request, "prompt", name, request.params.arguments ?? {});
}

export function readResource(runtime: Runtime, request: Request): MaybePromise<Ending> {
  const uri = checkUri(textParam(request, "uri"));
  return serve(runtime, request, "resource", uri, uri);
}

export function checkUri(uri: string): string {
  if (uri.length <= MAX_URI_CHARS) return uri;
  throw invalidParam("uri", `longer than ${MAX_URI_CHARS} characters`);
}

function serve(
  runtime: Runtime,
  client: Request,
  kind: Kind,
  name: string,
  args: unknown,
): MaybePromise<Ending> {
  const ending = serveCall(runtime, { kind, name, args, client }, client.params);
  const version = client.channel.session?.version;
  if (!version || version >= LINKS_SINCE) return ending;
  return andThen(ending, (ending) => withOldContent(ending, version));
}

/** A whole list in one page, because many hosts never ask for a second. */
export function list(name: ListName): (runtime: Runtime, request: Request) => PreparedList {
  return ({ registry }, { caller, can, params }) => {
    if (params.cursor) throw invalidParam("cursor", "not one that this server gave");
    return { list: name, json: registry.view(caller, can.apps).json(name) };
  };
}

const listFixedResources = list("resources");
const cursorSchema = z.tuple([z.string(), z.string()]);

export function listResources(runtime: Runtime, request: Request): PreparedList | Promise<Ending> {
  const hasInstances = runtime.registry.view(request.caller).listable.length > 0;
  return hasInstances ? listInstances(runtime, request) : listFixedResources(runtime, request);
}

/** The fixed resources, then each template's instances, up to the first template that has more. */
async function listInstances(runtime: Runtime, client: Request): Promise<Ending> {
  const view = runtime.registry.view(client.caller);
  const [from, cursor] = client.params.cursor ? readCursor(textParam(client, "cursor")) : [];
  const start = from === undefined ? 0 : view.listable.findIndex(({ uri }) => uri === from);
  if (start < 0) throw invalidParam("cursor", "not one that this server gave");
  let resources: unknown[] = from === undefined ? view.listed("resources") : [];
  for (const { uri, instances: handler } of view.listable.slice(start)) {
    const args = uri === from ? cursor : undefined;
    const page = await runPlain(runtime, { kind: "resource", name: uri, args, client, handler });
    if ("error" in page) return page;
    resources = resources.concat(page.result.resources);
    if (page.result.nextCursor === undefined) continue;
    const next = JSON.stringify([uri, String(page.result.nextCursor)]);
    return { result: { resources, nextCursor: Buffer.from(next).toString("base64url") } };
  }
  return { result: { resources } };
}

function readCursor(cursor: string): [template: string, cursor: string] {
  try {
    return cursorSchema.parse(JSON.parse(Buffer.from(cursor, "base64url").toString()));
  } catch {
    throw invalidParam("cursor", "not one that this server gave");
  }
}

const completeParams = z.object({
  ref: z.discriminatedUnion("type", [
    z.object({ type: z.literal("ref/prompt"), name: z.string() }),
    z.object({ type: z.literal("ref/resource"), uri: z.string() }),
  ]),
  argument: z.object({ name: z.string(), value: z.string() }),
  context: z.object({ arguments: z.record(z.string(), z.string()).nullish() }).nullish(),
});

export function complete(runtime: Runtime, client: Request): MaybePromise<Ending> {
  const { ref, argument, context } = paramsOf(client, completeParams);
  const { prompts, resources } = runtime.registry;
  const [kind, name, feature] = ref.type === "ref/prompt"
    ? ["prompt", ref.name, prompts.get(ref.name)] as const
    : ["resource", ref.uri, resources.get(ref.uri)] as const;
  const handler = admit(feature, kind, name, client.caller).completion;
  if (!handler) return { result: { completion: { values: [] } } };
  const args = { ...argument, others: context?.arguments ?? {} };
  return runPlain(runtime, { kind, name, args, client, handler });
}

/** Runs a handler for a method in which the protocol allows no pause. */
async function runPlain(runtime: Runtime, call: Call): Promise<Ending> {
  const outcome = await runCall(runtime, call);
  if ("result" in outcome || "error" in outcome) return outcome;
  return failure(call.kind, "A list or a completion was cut off. It cannot wait for a question.");
}
