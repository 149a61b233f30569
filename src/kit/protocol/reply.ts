import type { Era } from "../call/client.ts";
import type { Ending } from "../call/outcome.ts";
import { ErrorCode, type Fault, Refusal, RpcError } from "../errors.ts";
import type { Server } from "../features/server.ts";
import type { JsonObject } from "../json.ts";
import { type Log, logFailure } from "../log.ts";
import type { RequestId } from "./exchange.ts";
import type { PreparedList } from "./feature-methods.ts";
import { identityOf } from "./lifecycle.ts";
import { BadMessage, isRequestId } from "./message.ts";

/** A JSON-RPC response, ready to send. */
export interface Reply {
  body: string;
  /** The status that HTTP gives it. */
  status: number;
  /** With 403: the scopes that the caller needs. */
  scopes?: readonly string[];
}

// Lists depend on the caller's scopes, and may change at any time.
const CACHE_HINTS = { ttlMs: 0, cacheScope: "private" };

/** Writes replies. What every 2026 result carries is turned into JSON once. */
export class ReplyWriter {
  #meta: JsonObject;
  #common: string;
  #commonCacheable: string;

  constructor(server: Server, private log: Log) {
    this.#meta = { "io.modelcontextprotocol/serverInfo": identityOf(server) };
    const common = { resultType: "complete", _meta: this.#meta };
    this.#common = JSON.stringify(common).slice(1, -1);
    this.#commonCacheable = JSON.stringify({ ...common, ...CACHE_HINTS }).slice(1, -1);
  }

  write(id: RequestId, era: Era, answer: Ending | PreparedList, cacheable?: boolean): Reply {
    if ("error" in answer) return writeFault(id, era, answer.error);
    const start = `{"jsonrpc":"2.0","id":${JSON.stringify(id)},"result":`;
    const common = cacheable ? this.#commonCacheable : this.#common;
    if ("list" in answer) {
      const list = `${era === "2026" ? `${common},` : ""}"${answer.list}":${answer.json}`;
      return { body: `${start}{${list}}}`, status: 200 };
    }
    const { result } = answer;
    if (era === "2025") return { body: `${start}${JSON.stringify(result)}}`, status: 200 };
    if (result.resultType || result._meta || result.cacheScope || "ttlMs" in result) {
      const hints = cacheable && !result.requestState ? CACHE_HINTS : {};
      const _meta = { ...Object(result._meta), ...this.#meta };
      const whole = { resultType: "complete", ...result, ...hints, _meta };
      return { body: `${start}${JSON.stringify(whole)}}`, status: 200 };
    }
    const own = JSON.stringify(result);
    return { body: `${start}{${common}${own === "{}" ? "}" : `,${own.slice(1)}`}}`, status: 200 };
  }

  /** The reply for anything thrown. The text of an unexpected error stays in the log. */
  writeError(error: unknown, id?: unknown, era: Era = "2025"): Reply {
    if (error instanceof BadMessage) id ??= error.id;
    if (!(error instanceof RpcError)) {
      const reference = logFailure(this.log, "A request failed", error);
      const message = `The request failed. The server's log has the cause under ${reference}.`;
      return writeFault(id, era, { code: ErrorCode.internal, message });
    }
    const reply = writeFault(id, era, error.fault);
    return error instanceof Refusal
      ? { ...reply, status: error.status, scopes: error.scopes }
      : reply;
  }
}

function writeFault(id: unknown, era: Era, error: Fault): Reply {
  if (era === "2026" && error.code === ErrorCode.unknownResource) {
    error = { ...error, code: ErrorCode.invalidParams };
  }
  const body = JSON.stringify({ jsonrpc: "2.0", id: isRequestId(id) ? id : null, error });
  return { body, status: era === "2026" && error.code === ErrorCode.missingCapability ? 400 : 200 };
}
