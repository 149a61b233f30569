import type { ContentBlock } from "@modelcontextprotocol/client";
import { Buffer } from "node:buffer";
import { ToolError } from "../errors.ts";
import { type Caller, ownerKey } from "../features/access.ts";
import { link, toBlock } from "../features/content.ts";
import { type Resource, resource } from "../features/resource.ts";
import { randomId } from "../ids.ts";
import type { JsonObject } from "../json.ts";
import { nameLimit } from "../limits.ts";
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
  const { limits, quota, store } = runtime;
  const { caller } = call.client;
  // A task's result may be fetched at any time in the task's life.
  const taskEnd = call.journal?.isTask ? call.journal.lease!.run.expiresAt : 0;
  const whole = all.flatMap((block) => block.type === "text" ? [block.text] : []).join("\n");
  const shown = whole.slice(0, limits.maxResultChars).replace(/[\ud800-\udbff]$/, "");
  const bytes = Buffer.from(whole);
  const id = randomId();
  // Bytes are stored as base64.
  const fits = bytes.length * 1.4 < limits.maxValueBytes && await quota.hasRoom(ownerKey(caller));
  if (fits) {
    await store.set(
      keyOf(caller, id),
      new Uint8Array(bytes),
      Math.max(Date.now() + KEEP_MS, taskEnd),
    );
  }
  const rest = fits
    ? `The whole is in the resource ${SCHEME}${id} for ${
      taskEnd ? "as long as this job is kept" : "an hour"
    }.`
    : "There is no room to keep the rest, so ask for less.";
  return [
    toBlock(`${shown}\n\n[Showing ${shown.length} of ${whole.length} characters. ${rest}]`),
    ...all.filter((block) => block.type !== "text"),
    ...fits ? [link(SCHEME + id, { name: "The whole result", mimeType: "text/plain" }).block] : [],
  ];
}

/** The resource that a cut result links to. */
export function readWholeResult({ store }: Runtime): Resource {
  return resource({
    uri: `${SCHEME}{id}`,
    name: "whole-result",
    description: "The whole text of a result that was cut.",
    access: "open",
    listed: false,
    async read({ id }, ctx) {
      const bytes = /^[\w-]{22}$/.test(id) && await store.get<Uint8Array>(keyOf(ctx.caller, id));
      return bytes ? new TextDecoder().decode(bytes) : undefined;
    },
  });
}

function keyOf(caller: Caller, id: string): string {
  return `${ownedBy(ownerKey(caller))}result/${id}`;
}
