import { Buffer } from "node:buffer";
import { abilitiesOf, type Client, LOG_LEVELS, NO_ABILITIES } from "../call/client.ts";
import { ErrorCode, Refusal } from "../errors.ts";
import { isObject, type JsonObject, preview } from "../json.ts";
import type { HeaderParam } from "../schema/header-params.ts";
import type { Exchange, RequestId } from "./exchange.ts";
import { isRequestId } from "./message.ts";

export const VERSION_2026 = "2026-07-28";
/** Newest first. Clients of 2024 speak the same messages as those of 2025. */
export const VERSIONS_2025 = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05", "2024-10-07"];

const VERSION = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES = "io.modelcontextprotocol/clientCapabilities";
const LOG_LEVEL = "io.modelcontextprotocol/logLevel";

/** The parameter that the `Mcp-Name` header repeats, by method. */
const NAMED_BY = new Map([
  ["tools/call", "name"],
  ["prompts/get", "name"],
  ["resources/read", "uri"],
  ["tasks/get", "taskId"],
  ["tasks/update", "taskId"],
  ["tasks/cancel", "taskId"],
]);

export interface Request extends Client {
  readonly id: RequestId;
  readonly params: JsonObject;
  readonly channel: Exchange;
}

/** True if a request says of itself that it is of 2026, and so has no session. */
export function claims2026(params: unknown): boolean {
  return Object(Object(params)._meta)[VERSION] !== undefined;
}

/** Works out a request's era and its client's abilities. Throws if its envelope is wrong. */
export function readRequest(
  id: RequestId,
  method: string,
  params: JsonObject,
  channel: Exchange,
): Request {
  const { caller, session, headers } = channel;
  const meta = isObject(params._meta) ? params._meta : undefined;
  const stated = headers?.get("mcp-protocol-version") ?? undefined;
  const progressToken = meta?.progressToken ?? undefined;
  if (progressToken !== undefined && !isRequestId(progressToken)) {
    throw malformed("progressToken must be a string or an integer");
  }
  if (meta?.[VERSION] === undefined && stated !== VERSION_2026) {
    if (stated && !VERSIONS_2025.includes(stated) && method !== "initialize") {
      throw unsupported(stated);
    }
    // Without a stream, there is no way to put a question to a 2025 host.
    const can = !session
      ? NO_ABILITIES
      : channel.streams
      ? session.can
      : { ...NO_ABILITIES, apps: session.can.apps };
    const logLevel = session ? session.preferences.logLevel : "info";
    return { id, params, channel, caller, era: "2025", can, meta, logLevel };
  }

  const version = meta?.[VERSION];
  const capabilities = meta?.[CAPABILITIES];
  if (typeof version !== "string") throw malformed(`${VERSION} must be a string`);
  if (!isObject(capabilities)) throw malformed(`${CAPABILITIES} must be an object`);
  const level = meta![LOG_LEVEL] ?? undefined;
  const logLevel = level === undefined ? undefined : LOG_LEVELS.find((known) => known === level);
  if (logLevel !== level) throw malformed(`${LOG_LEVEL} must be one of ${LOG_LEVELS.join(", ")}`);
  if (headers && stated !== version) throw mismatch("MCP-Protocol-Version", stated, version);
  if (version !== VERSION_2026) throw unsupported(version);
  if (headers) {
    const named = headers.get("mcp-method");
    if (named !== method) throw mismatch("Mcp-Method", named, method);
    const field = NAMED_BY.get(method);
    if (field && typeof params[field] === "string") checkHeader(headers, "mcp-name", params[field]);
  }
  return {
    id,
    params,
    channel,
    caller,
    era: "2026",
    can: abilitiesOf(capabilities),
    meta,
    logLevel,
  };
}

/** A gateway may have routed on these headers, so they must say what the arguments say. */
export function checkHeaderParams(
  { era, channel: { headers }, params }: Request,
  declared: readonly HeaderParam[],
): void {
  if (era !== "2026" || !headers) return;
  for (const { header, path } of declared) {
    checkHeader(headers, header, path.reduce((value, key) => Object(value)[key], params.arguments));
  }
}

function checkHeader(headers: Pick<Headers, "get">, name: string, value: unknown): void {
  const sent = headers.get(name);
  const text = sent?.startsWith("=?base64?") && sent.endsWith("?=") ? fromBase64(sent) : sent;
  const matches = value === undefined || value === null
    ? sent === null
    : typeof value === "number"
    ? Boolean(text) && Number(text) === value
    : typeof value !== "object" && text === String(value);
  if (!matches) throw mismatch(name, sent, value);
}

function fromBase64(wrapped: string): string | undefined {
  const base64 = wrapped.slice("=?base64?".length, -2);
  const bytes = Buffer.from(base64, "base64");
  return bytes.toString("base64") === base64 ? bytes.toString() : undefined;
}

function malformed(problem: string): Refusal {
  return new Refusal(400, ErrorCode.invalidParams, `In the request's _meta, ${problem}.`);
}

function mismatch(header: string, sent: unknown, value: unknown): Refusal {
  const message = `The ${header} header has ${preview(sent ?? undefined)}, ` +
    `but the body has ${preview(value)}.`;
  return new Refusal(400, ErrorCode.headerMismatch, message);
}

function unsupported(requested: string): Refusal {
  const message = `Unsupported protocol version ${preview(requested)}. This server speaks ` +
    `${VERSION_2026}, and after initialize ${VERSIONS_2025.join(", ")}.`;
  const data = { supported: [VERSION_2026], requested };
  return new Refusal(400, ErrorCode.unsupportedVersion, message, data);
}
