import { Buffer } from "node:buffer";
import type { Limits } from "../../kit/limits.ts";
import { tooLarge } from "../../kit/protocol/message.ts";

/** A request's body. One that is too large is refused without being read, or read no further. */
export function readBody(request: Request, limits: Limits): Promise<string> {
  const length = request.headers.get("content-length");
  if (length === null) return readCounting(request, limits);
  return Number(length) > limits.maxMessageBytes
    ? Promise.reject(tooLarge(limits))
    : request.text();
}

async function readCounting({ body }: Request, limits: Limits): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    if ((size += chunk.length) > limits.maxMessageBytes) throw tooLarge(limits);
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}
