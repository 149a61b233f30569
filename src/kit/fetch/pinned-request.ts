import type { LookupAddress } from "node:dns";
import http from "node:http";
import https from "node:https";
import { pipeline, Readable } from "node:stream";
import zlib from "node:zlib";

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
  const headers = {
    accept: "*/*",
    "user-agent": navigator.userAgent,
    ...Object.fromEntries(hop.headers),
  };
  return new Promise((resolve, reject) => {
    const request = (url.protocol === "https:" ? https : http).request(url, {
      method,
      headers: { "accept-encoding": "gzip, br", ...headers, host: url.host },
      signal,
      // No pool: a kept connection would be matched by name, not by the address that was checked.
      agent: false,
      lookup(_name, { all }, done) {
        if (all) done(null, addresses);
        else done(null, addresses[0].address, addresses[0].family);
      },
    }, (incoming) => {
      try {
        resolve(toResponse(incoming, method));
      } catch (error) {
        request.destroy();
        reject(error);
      }
    });
    request.on("error", (cause) => {
      reject(signal.aborted ? signal.reason : new TypeError("fetch failed", { cause }));
    });
    request.end(body);
  });
}

function toResponse(incoming: http.IncomingMessage, method: string): Response {
  const headers = new Headers();
  const raw = incoming.rawHeaders;
  for (let i = 0; i < raw.length; i += 2) headers.append(raw[i], raw[i + 1]);
  const init = { status: incoming.statusCode, statusText: incoming.statusMessage, headers };
  if (method === "HEAD" || [204, 205, 304].includes(init.status!)) {
    incoming.resume();
    return new Response(null, init);
  }
  const decoder = DECODERS.get(headers.get("content-encoding")?.toLowerCase() ?? "");
  const body = decoder ? pipeline(incoming, decoder(), () => {}) : incoming;
  // Node's type for a web stream is not Deno's, though the object is.
  return new Response(Readable.toWeb(body) as ReadableStream, init);
}
