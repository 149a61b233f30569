import { z } from "zod";
import { abilitiesOf, APPS_EXTENSION, LOG_LEVELS, TASKS_EXTENSION } from "../call/client.ts";
import type { Ending } from "../call/outcome.ts";
import type { Server } from "../features/server.ts";
import { SERVER_ID } from "../features/source.ts";
import { APP_MIME_TYPE } from "../features/ui.ts";
import type { JsonObject } from "../json.ts";
import type { Runtime } from "../runtime.ts";
import { type Request, VERSION_2026, VERSIONS_2025 } from "./envelope.ts";
import { paramsOf } from "./params.ts";

const initializeParams = z.object({
  protocolVersion: z.string(),
  capabilities: z.record(z.string(), z.unknown()).nullish(),
});
const levelParams = z.object({ level: z.enum(LOG_LEVELS) });

export function initialize(runtime: Runtime, request: Request): Ending {
  const { protocolVersion: wanted, capabilities } = paramsOf(request, initializeParams);
  const version = VERSIONS_2025.includes(wanted) ? wanted : VERSIONS_2025[0];
  const can = { ...abilitiesOf(capabilities ?? {}), tasks: false };
  request.channel.openSession({ version, can });
  const serverInfo = identityOf(runtime.server);
  return { result: { protocolVersion: version, serverInfo, ...offer(runtime, request) } };
}

export function discover(runtime: Runtime, request: Request): Ending {
  return { result: { supportedVersions: [VERSION_2026], ...offer(runtime, request) } };
}

export async function setLogLevel(_runtime: Runtime, request: Request): Promise<Ending> {
  const { level } = paramsOf(request, levelParams);
  await request.channel.session?.update((preferences) => preferences.logLevel = level);
  return { result: {} };
}

export function identityOf({ name, version, title, description }: Server): JsonObject {
  return { name, version, title, description };
}

function offer(runtime: Runtime, { era }: Request): JsonObject {
  const { hasTasks, hasApps } = runtime.registry;
  const tasks = era === "2026" && hasTasks ? { [TASKS_EXTENSION]: {} } : undefined;
  const extensions = hasApps
    ? { ...tasks, [APPS_EXTENSION]: { mimeTypes: [APP_MIME_TYPE] } }
    : tasks;
  const id = runtime.sources.serverId;
  const experimental = id && { [SERVER_ID]: { id } };
  return {
    capabilities: { ...capabilitiesOf(runtime), extensions, experimental },
    instructions: runtime.server.instructions,
  };
}

/** What the server offers. A source may supply anything later, and clients ask only once. */
export function capabilitiesOf({ server, registry }: Runtime): Record<string, object | undefined> {
  const hasSources = server.features.some(({ kind }) => kind === "source");
  const has = (kind: string): boolean =>
    hasSources || registry.features.some((feature) => feature.kind === kind);
  const completes = hasSources || registry.features.some((feature) => Object(feature).completion);
  return {
    tools: has("tool") ? { listChanged: true } : undefined,
    prompts: has("prompt") ? { listChanged: true } : undefined,
    // Always, because any tool's long result may link to a resource.
    resources: { listChanged: true, subscribe: true },
    completions: completes ? {} : undefined,
    logging: {},
  };
}
