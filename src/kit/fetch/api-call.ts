import type { Context } from "../call/context.ts";
import { ToolError } from "../errors.ts";
import { audio, type Content, embedded, image } from "../features/content.ts";
import { maskKnown } from "../secrets.ts";

const MAX_ERROR_CHARS = 4000;
const TEXT = /^text\/|[/+](json|xml|yaml|x-ndjson|javascript|x-www-form-urlencoded)$/;
/** The headers that a model needs for its next call: to page, to follow or to wait. */
const USEFUL_HEADERS = ["link", "location", "retry-after"];

/** An API's whole reply. */
export interface ApiReply {
  status: number;
  statusLine: string;
  /** The media type, or "". */
  type: string;
  bytes: Uint8Array;
  /** The body, if it is text. */
  text?: string;
  /** The useful headers, as lines. */
  notes: string[];
}

/** Makes one request. An API may quote it, in a link for instance, so `secrets` are hidden. */
export async function callApi(
  ctx: Context,
  url: URL,
  init: RequestInit & { method: string },
  secrets: string[],
): Promise<ApiReply> {
  try {
    return await read(await ctx.fetch(url, init), secrets);
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    // A network error's own text has the whole URL, and so may have a key in it.
    const isSafe = ["GET", "HEAD", "OPTIONS"].includes(init.method);
    const advice = isSafe ? "Try again later." : "Check for an effect before you retry.";
    throw new ToolError(`The API at ${url.host} could not be reached, or broke off. ${advice}`);
  }
}

/**
 * A reply as a tool's result, or as its error. The body is passed on as it came, so no number is
 * rounded. `uri` names a body that is neither text, image nor audio.
 */
export function apiResult(reply: ApiReply, uri: string): (string | Content)[] {
  const { status, statusLine, type, bytes, text, notes } = reply;
  if (status >= 400) {
    const detail = text?.slice(0, MAX_ERROR_CHARS).toWellFormed() ?? "";
    const lines = [`The API answered ${statusLine}. ${adviceFor(status)}`, ...notes, detail];
    throw new ToolError(lines.map((line) => line.trim()).join("\n").trim());
  }
  if (bytes.length === 0) return [`${statusLine}, with no body.`, ...notes];
  if (text !== undefined) return [text, ...notes];
  if (type.startsWith("image/")) return [image(bytes, type), ...notes];
  if (type.startsWith("audio/")) return [audio(bytes, type), ...notes];
  return [embedded(uri, bytes, type || undefined), ...notes];
}

async function read(response: Response, secrets: string[]): Promise<ApiReply> {
  const { status, statusText, headers } = response;
  const forms = secrets.flatMap((secret) => [
    secret,
    new URLSearchParams({ "": secret }).toString().slice(1),
    JSON.stringify(secret).slice(1, -1),
  ]);
  const bytes = await response.bytes();
  const contentType = headers.get("content-type")?.toLowerCase() ?? "";
  const type = contentType.split(";")[0].trim();
  const body = asText(bytes, type, contentType.match(/charset="?([\w-]+)/)?.[1]);
  const text = body && maskKnown(body, new Set(forms));
  const notes = USEFUL_HEADERS.filter((name) => headers.has(name))
    .map((name) => maskKnown(`${name}: ${headers.get(name)}`, forms));
  return { status, statusLine: `${status} ${statusText}`.trim(), type, bytes, text, notes };
}

/** Text is what says that it is, and what has a type of its maker's own but reads as text. */
function asText(bytes: Uint8Array, type: string, charset?: string): string | undefined {
  const isDeclared = TEXT.test(type) || charset !== undefined;
  if (!isDeclared && /^(image|audio|video)\/|\/(pdf|octet-stream)$/.test(type)) return undefined;
  try {
    const text = new TextDecoder(charset, { fatal: !isDeclared }).decode(bytes);
    return isDeclared || !text.includes("\0") ? text : undefined;
  } catch {
    return undefined;
  }
}

function adviceFor(status: number): string {
  if (status === 401) return "It refused this server's credentials, which no argument can change.";
  if (status === 429) return "Wait before you try again.";
  return status >= 500 ? "The fault is the API's. Check for an effect before you try again." : "";
}
