import { type Caller, localUser } from "../../kit/features/access.ts";
import { refusal } from "../http/refusal.ts";

// Each costs a read on every call, so these are only the ones that proxies commonly send.
const FORWARDING_HEADERS = [
  "x-forwarded-for",
  "x-forwarded-host",
  "x-forwarded-proto",
  "forwarded",
  "x-real-ip",
  "cf-connecting-ip",
  "via",
];

/** Who is calling a loopback port that has no authentication: the local user, unless by a tunnel. */
export function localCaller({ headers }: Request): Caller | Response {
  for (const name of FORWARDING_HEADERS) {
    if (!headers.has(name)) continue;
    const message = `This request was forwarded (it has ${name}), and the server has no ` +
      "authentication. Issue a token with: deno task token add NAME";
    return refusal(403, message);
  }
  return localUser;
}
