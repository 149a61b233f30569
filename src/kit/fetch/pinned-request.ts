import type { LookupAddress } from "node:dns";
import { addAbortListener } from "node:events";
import http from "node:http";
import https from "node:https";
import { pipeline, Readable } from "node:stream";
import zlib from "node:zlib";

/** Deno 2.5 ignores `lookup`, and would resolve the name a second time, unchecked. */
const MIN_DENO = "2.9";
/** As in browsers. Node's 16 KiB is less than some sites' cookies and policies take. */
const MAX_HEADER_BYTES = 256 * 1024;

const DECODERS = new Map([
  ["gzip", zlib.createGunzip],
  ["deflate", zlib.createInflate],
  ["br", zlib.createBrotliDecompress],
]);

export interface Hop {
  url: URL;
  method: string;
  headers: Headers;
  body?: Uint8Array<ArrayBuffer>;
  signal: AbortSignal;
}

/**
 * Sends one request to one of `addresses`, whatever the URL's name resolves to by now. Global
 * `fetch` cannot be told where to connect, so this goes through `node:http`.
 */
export function pinnedRequest(hop: Hop, addresses: LookupAddress[]): Promise<Response> {
  const { url, method, body, signal } = hop;
  signal.throwIfAborted();
  if (Deno.version.deno.localeCompare(MIN_DENO, "en", { numeric: true }) < 0) {
    throw new Error(`ctx.fetch needs Deno ${MIN_DENO} or newer to reach a public address safely.`);
  }
  const headers = {
    accept: "*/*",
    // A range of a compressed body could not be unpacked.
    "accept-encoding": hop.headers.has("range") ? "identity" : "gzip, br",
    "user-agent": navigator.userAgent,
    ...Object.fromEntries(hop.headers),
    // Left to itself, `node:http` sends a DELETE's body with no length.
    ...body && { "content-length": body.length },
  };
  return new Promise((resolve, reject) => {
    const scheme = url.protocol === "https:" ? https : http;
    const request = scheme.request(url, {
      method,
      headers,
      maxHeaderSize: MAX_HEADER_BYTES,
      // An agent of its own. A pool would match connections by name, and a proxy from the
      // environment would resolve the name again: neither goes by the address that was checked.
      // The cast is for Deno's own Node types, which lack `proxyEnv`.
      agent: new scheme.Agent({ proxyEnv: {} } as http.AgentOptions),
      lookup(_name, { all }, done) {
        if (all) done(null, addresses);
        else done(null, addresses[0].address, addresses[0].family);
      },
    }, (incoming) => {
      try {
        resolve(toResponse(incoming, method));
      } catch (error) {
        request.destroy();
        fail(error);
      }
    });
    const fail = (cause: unknown): void => reject(new TypeError("fetch failed", { cause }));
    const abort = addAbortListener(signal, () => {
      reject(signal.reason);
      request.destroy();
    });
    request.on("error", fail).on("close", () => {
      abort[Symbol.dispose]();
      fail(new Error("The connection closed with no reply."));
    });
    request.end(body);
  });
}

function toResponse(incoming: http.IncomingMessage, method: string): Response {
  const headers = new Headers();
  const raw = incoming.rawHeaders;
  for (let i = 0; i < raw.length; i += 2) headers.append(raw[i], raw[i + 1]);
  const init = { status: incoming.statusCode!, statusText: incoming.statusMessage, headers };
  if (method === "HEAD" || [204, 205, 304].includes(init.status)) {
    incoming.resume();
    return responseOf(null, init);
  }
  const decoder = headers.get("content-length") !== "0" &&
    DECODERS.get(headers.get("content-encoding")?.toLowerCase() ?? "");
  const body = decoder ? pipeline(incoming, decoder(), () => {}) : incoming;
  // Node's type for a web stream is not Deno's, though the object is.
  return responseOf(Readable.toWeb(body) as ReadableStream, init);
}

/** `new Response`, but for any status that `fetch` can give. Some sites answer 999. */
export function responseOf(
  body: ReadableStream | null,
  { status, statusText, headers }: ResponseInit & { status: number },
): Response {
  const response = new Response(body, { status: Math.min(status, 599), statusText, headers });
  return Object.defineProperty(response, "status", { value: status });
}
