import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import { ToolError } from "../errors.ts";
import { type Limits, nameLimit } from "../limits.ts";
import { untilAborted } from "../until-aborted.ts";
import { type Hop, pinnedRequest, responseOf } from "./pinned-request.ts";
import { isAllowedHost, isPublicAddress } from "./public-address.ts";

const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
/** Any other header may be a credential, such as `X-Api-Key`, and stays with its origin. */
const HARMLESS_HEADERS = /^(accept(-\w+)?|content-type|range|user-agent)$/;
/** These frame the message or route it. A wrong one could smuggle a second request. */
const TRANSPORT_HEADERS = /^(host|content-length|transfer-encoding|connection|upgrade|expect)$/;

export interface FetchRules {
  allowHosts: readonly string[];
  signal: AbortSignal;
  limits: Limits;
  /** Stand-ins for name resolution and for what counts as public, for tests. */
  resolve?(hostname: string): Promise<LookupAddress[]>;
  isPublic?(address: string): boolean;
}

/** `fetch`, but only to public addresses and allowed hosts, at every hop, with a size cap. */
export async function guardedFetch(
  input: RequestInfo | URL,
  init: RequestInit | undefined,
  rules: FetchRules,
): Promise<Response> {
  const request = new Request(input, init);
  const headers = [...request.headers].filter(([name]) => !TRANSPORT_HEADERS.test(name));
  let hop: Hop = {
    url: new URL(request.url),
    method: request.method,
    headers: new Headers(headers),
    body: request.body ? await request.bytes() : undefined,
    signal: AbortSignal.any([request.signal, rules.signal]),
  };
  for (let redirects = 0;; redirects++) {
    const response = await send(hop, rules);
    const location = REDIRECTS.includes(response.status) && response.headers.get("location");
    if (!location || request.redirect === "manual") {
      return Object.defineProperties(capped(response, hop.signal, rules.limits), {
        url: { value: hop.url.href.replace(/#.*/, "") },
        redirected: { value: redirects > 0 },
      });
    }
    await response.body?.cancel();
    if (request.redirect === "error" || redirects === MAX_REDIRECTS) {
      throw new ToolError(`${hop.url.host} redirects more often than is allowed.`);
    }
    hop = redirect(hop, response.status, location);
  }
}

async function send(hop: Hop, rules: FetchRules): Promise<Response> {
  const { url, method, headers, body, signal } = hop;
  if (url.protocol !== "https:" && url.protocol !== "http:") {
    throw new ToolError(`Only http and https addresses can be fetched, not ${url.protocol}`);
  }
  if (isAllowedHost(url, rules.allowHosts)) {
    return await fetch(url, { method, headers, body, signal, redirect: "manual" });
  }
  const { resolve = (name) => lookup(name, { all: true }), isPublic = isPublicAddress } = rules;
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const family = isIP(host);
  const addresses = family
    ? [{ address: host, family }]
    : await untilAborted(resolve(host).catch(() => []), signal);
  if (addresses.length === 0) throw new ToolError(`The name ${host} could not be resolved.`);
  if (!addresses.every(({ address }) => isPublic(address))) {
    throw new ToolError(`${host} is not a public address, so it cannot be fetched.`);
  }
  return await pinnedRequest(hop, addresses);
}

function redirect(hop: Hop, status: number, location: string): Hop {
  const url = URL.parse(location, hop.url);
  if (!url) throw new ToolError(`${hop.url.host} redirects to something that is not an address.`);
  const toGet = status === 303 ? hop.method !== "HEAD" : status < 303 && hop.method === "POST";
  const headers = new Headers(
    [...hop.headers].filter(([name]) =>
      (url.origin === hop.url.origin || HARMLESS_HEADERS.test(name)) &&
      !(toGet && name.startsWith("content-"))
    ),
  );
  return toGet
    ? { ...hop, url, headers, method: "GET", body: undefined }
    : { ...hop, url, headers };
}

/** Counts bytes after decompression, so a small reply cannot unpack into a huge one. */
function capped(response: Response, signal: AbortSignal, limits: Limits): Response {
  if (!response.body) return response;
  let bytes = 0;
  const meter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      if ((bytes += chunk.length) <= limits.maxFetchBytes) return controller.enqueue(chunk);
      throw new ToolError(`The reply is too large (${nameLimit(limits, "maxFetchBytes")}).`);
    },
  });
  return responseOf(response.body.pipeThrough(meter, { signal }), response);
}
