import { type JSONRPCMessage, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import type { Target } from "./options.ts";

/** The code of the error that stands in for a reply that will never come. */
export const CUT_OFF = -31999;

type SendOptions = Parameters<StreamableHTTPClientTransport["send"]>[1];

/** The SDK's transport, with a cap on the size of a reply, and no wait for one that was cut off. */
export class Transport extends StreamableHTTPClientTransport {
  constructor({ url, headers }: Target, maxBytes: number) {
    super(url, {
      requestInit: { headers },
      fetch: (url, init) => cappedFetch(url, init, maxBytes),
    });
  }

  override send(message: JSONRPCMessage | JSONRPCMessage[], options?: SendOptions): Promise<void> {
    if (!("method" in message && "id" in message)) return super.send(message, options);
    // The client takes a request's first reply, so this counts only if there was no other.
    const onRequestStreamEnd = (): void => {
      const error = { code: CUT_OFF, message: "its reply was cut off, or was too large" };
      this.onmessage?.({ jsonrpc: "2.0", id: message.id, error });
    };
    return super.send(message, { onRequestStreamEnd, ...options });
  }
}

async function cappedFetch(
  url: string | URL,
  init: RequestInit | undefined,
  maxBytes: number,
): Promise<Response> {
  const response = await fetch(url, init);
  const { headers } = response;
  // `fetch` drops the length of a body that it unpacks.
  if (Number(headers.get("content-length") ?? Infinity) <= maxBytes) return response;
  if (!response.body) return response;
  // A stream of events has no end, so there the cap is on each event.
  const isEvents = headers.get("content-type")?.startsWith("text/event-stream");
  let bytes = 0;
  let lineEnds = 0;
  const meter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      for (const byte of chunk) {
        if (byte !== 0x0d) lineEnds = byte === 0x0a ? lineEnds + 1 : 0;
        bytes = isEvents && lineEnds > 1 ? 0 : bytes + 1;
        if (bytes <= maxBytes) continue;
        throw new RangeError(`its reply is too large (--max-fetch-bytes is ${maxBytes})`);
      }
      controller.enqueue(chunk);
    },
  });
  return new Response(response.body.pipeThrough(meter), response);
}
