import { audio, type Content, embedded, image, ToolError } from "../../kit/mod.ts";

const MAX_ERROR_CHARS = 4000;
const TEXT = /^text\/|[/+](json|xml|yaml|x-ndjson|javascript|x-www-form-urlencoded)$/;
/** The headers that a model needs for its next call: to page, to follow or to wait. */
const USEFUL_HEADERS = ["link", "location", "retry-after"];

/** A reply as a tool's result. The body is passed on as it came, so no number is rounded. */
export async function readReply(response: Response, url: URL): Promise<(string | Content)[]> {
  const { status, statusText, headers } = response;
  const bytes = await response.bytes();
  const contentType = headers.get("content-type")?.toLowerCase() ?? "";
  const type = contentType.split(";")[0].trim();
  const text = asText(bytes, type, contentType.match(/charset="?([\w-]+)/)?.[1]);
  const statusLine = `${status} ${statusText}`.trim();
  const notes = USEFUL_HEADERS.filter((name) => headers.has(name))
    .map((name) => `${name}: ${headers.get(name)}`);

  if (status >= 400) {
    const detail = text?.slice(0, MAX_ERROR_CHARS).toWellFormed() ?? "";
    const lines = [`The API answered ${statusLine}. ${adviceFor(status)}`, ...notes, detail];
    throw new ToolError(lines.map((line) => line.trim()).join("\n").trim());
  }
  if (bytes.length === 0) return [`${statusLine}, with no body.`, ...notes];
  if (text !== undefined) return [text, ...notes];
  if (type.startsWith("image/")) return [image(bytes, type), ...notes];
  if (type.startsWith("audio/")) return [audio(bytes, type), ...notes];
  return [embedded(url.origin + url.pathname, bytes, type || undefined), ...notes];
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
