import type { ContentBlock } from "@modelcontextprotocol/client";
import { Buffer } from "node:buffer";
import { ToolError } from "../errors.ts";
import { type Caller, ownerKey } from "../features/access.ts";
import { link, toBlock } from "../features/content.ts";
import { type Resource, resource } from "../features/resource.ts";
import { randomId } from "../ids.ts";
import type { JsonObject } from "../json.ts";
import { nameLimit } from "../limits.ts";
import { logFailure } from "../log.ts";
import type { MaybePromise } from "../maybe-promise.ts";
import { ownedBy } from "../quota.ts";
import type { Runtime } from "../runtime.ts";
import type { Call } from "./pipeline.ts";

const KEEP_MS = 60 * 60_000;
const SCHEME = "whole-result://";

/** Keeps a tool's result within what hosts accept: long text is cut, and linked to in full. */
export function fitResult(
  runtime: Runtime,
  call: Call,
  result: JsonObject,
  isRaw: boolean,
): MaybePromise<JsonObject> {
  const { limits } = runtime;
  // Every tool result has content, and a raw one is on its author's word.
  const content = result.content as ContentBlock[];
  let chars = 0;
  for (const block of content) if (block.type === "text") chars += block.text.length;
  // Unless the result is raw, its text is its structured content, at up to three bytes a character.
  if (result.structuredContent && (isRaw || chars * 3 > limits.maxMessageBytes)) {
    const bytes = Buffer.byteLength(JSON.stringify(result.structuredContent));
    if (bytes > limits.maxMessageBytes) {
      const limit = nameLimit(limits, "maxMessageBytes");
      throw new ToolError(
        `The tool ran, but its result has ${bytes} bytes (${limit}). Ask for less.`,
      );
    }
  }
  if (chars <= limits.maxResultChars) return result;
  return cut(runtime, call, content).then((content) => ({ ...result, content }));
}

async function cut(runtime: Runtime, call: Call, all: ContentBlock[]): Promise<ContentBlock[]> {
  const whole = all.flatMap((block) => block.type === "text" ? [block.text] : []).join("\n");
  const shown = whole.slice(0, runtime.limits.maxResultChars).replace(/[\ud800-\udbff]$/, "");
  // A task's result may be fetched at any time in the task's life.
  const taskEnd = call.journal?.isTask ? call.journal.lease!.run.expiresAt : 0;
  const uri = await keep(
    runtime,
    call.client.caller,
    whole,
    Math.max(Date.now() + KEEP_MS, taskEnd),
  );
  const time = taskEnd ? "as long as this job is kept" : "an hour";
  const rest = uri
    ? `The whole is in the resource ${uri} for ${time}.`
    : "There is no room to keep the rest, so ask for less.";
  return [
    toBlock(`${shown}\n\n[Showing ${shown.length} of ${whole.length} characters. ${rest}]`),
    ...all.filter((block) => block.type !== "text"),
    ...uri ? [link(uri, { name: "The whole result", mimeType: "text/plain" }).block] : [],
  ];
}

/** Stores a text, and gives its URI. The tool has run, so a failure here must not fail the call. */
async function keep(
  { quota, store, log }: Runtime,
  caller: Caller,
  text: string,
  expiresAt: number,
): Promise<string | undefined> {
  try {
    if (!await quota.hasRoom(ownerKey(caller))) return undefined;
    const id = randomId();
    await store.set(keyOf(caller, id), text, expiresAt);
    return SCHEME + id;
  } catch (error) {
    if (!(error instanceof ToolError)) logFailure(log, "A long result could not be kept", error);
  }
}

/** The resource that a cut result links to. */
export function readWholeResult({ store }: Runtime): Resource {
  return resource({
    uri: `${SCHEME}{id}`,
    name: "whole-result",
    description: "The whole text of a result that was cut.",
    access: "open",
    listed: false,
    read: ({ id }, ctx) => /^[\w-]{22}$/.test(id) ? store.get(keyOf(ctx.caller, id)) : undefined,
  });
}

function keyOf(caller: Caller, id: string): string {
  return `${ownedBy(ownerKey(caller))}result/${id}`;
}
