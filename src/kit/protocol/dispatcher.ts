import type { Era } from "../call/client.ts";
import { ErrorCode, Refusal } from "../errors.ts";
import { isObject, type JsonObject, preview } from "../json.ts";
import type { MaybePromise } from "../maybe-promise.ts";
import { receiveResponse } from "../runs/dialog.ts";
import type { Runtime } from "../runtime.ts";
import { claims2026, readRequest } from "./envelope.ts";
import type { Exchange, RequestId } from "./exchange.ts";
import { BadMessage, isRequestId } from "./message.ts";
import { METHODS } from "./methods.ts";
import { type Reply, ReplyWriter } from "./reply.ts";

const MAX_BATCH = 100;

/** Takes JSON-RPC messages of both eras, from any transport, to the method that serves them. */
export class Dispatcher {
  readonly replies: ReplyWriter;

  constructor(readonly runtime: Runtime) {
    this.replies = new ReplyWriter(runtime.server, runtime.log);
  }

  /** Gives the reply, or nothing if the message needs none. Never throws. */
  receive(message: unknown, exchange: Exchange): MaybePromise<Reply | undefined> {
    if (Array.isArray(message) && message.length > 0) return this.#batch(message, exchange);
    if (!isObject(message) || message.jsonrpc !== "2.0") {
      return this.#invalid('A message is an object with "jsonrpc": "2.0".', Object(message).id);
    }
    const { id, method } = message;
    // Some JSON-RPC libraries write "no params" as an empty array.
    const isEmpty = Array.isArray(message.params) && message.params.length === 0;
    const params = isEmpty ? {} : message.params ?? {};
    if (method === undefined && ("result" in message || "error" in message)) {
      return receiveResponse(this.runtime, exchange.caller, message)
        .then(() => undefined, (error) => ({ ...this.replies.writeError(error), status: 503 }));
    }
    if (typeof method !== "string") return this.#invalid("A method is a string.", id);
    if (!isObject(params)) return this.#invalid("The params must be an object.", id);
    if (isRequestId(id)) return this.#request(id, method, params, exchange);
    if (id !== undefined) return this.#invalid("An id is a string or an integer.");
    if (method === "notifications/cancelled" && isRequestId(params.requestId)) {
      exchange.cancelRequest(params.requestId);
    }
    return undefined;
  }

  #request(
    id: RequestId,
    name: string,
    params: JsonObject,
    exchange: Exchange,
  ): MaybePromise<Reply> {
    const { runtime, replies } = this;
    let era: Era = "2025";
    try {
      const request = readRequest(id, name, params, exchange);
      era = request.era;
      const method = METHODS.get(name);
      if (!method || (method.era ?? era) !== era) throw unknownMethod(name, era);
      if (runtime.stopping.aborted) {
        throw new Refusal(503, ErrorCode.internal, "The server is shutting down. Try again.");
      }
      const answer = method.serve(runtime, request);
      if (!(answer instanceof Promise)) return replies.write(id, era, answer, method.cacheable);
      return answer.then((answer) => replies.write(id, era, answer, method.cacheable))
        .catch((error) => replies.writeError(error, id, era));
    } catch (error) {
      return replies.writeError(error, id, era);
    }
  }

  /** Only 2025-03-26 has batches, and it obliges servers to take them. */
  async #batch(messages: unknown[], exchange: Exchange): Promise<Reply | undefined> {
    if ((exchange.session?.version ?? "") > "2025-03-26" || messages.some(standsAlone)) {
      return this.#invalid("This protocol version has no batches. Send one message at a time.");
    }
    if (messages.length > MAX_BATCH) return this.#invalid(`A batch has ${MAX_BATCH} at most.`);
    const replies = await Promise.all(messages.map((message) => this.receive(message, exchange)));
    const texts = replies.flatMap((reply) => reply?.body ?? []);
    return texts.length > 0 ? { body: `[${texts.join(",")}]`, status: 200 } : undefined;
  }

  #invalid(problem: string, id?: unknown): Reply {
    return this.replies.writeError(new BadMessage(problem, id));
  }
}

/** True for what may not be in a batch: another batch, a handshake, or a 2026 request. */
function standsAlone(message: unknown): boolean {
  const { method, params } = Object(message);
  return Array.isArray(message) || method === "initialize" || claims2026(params);
}

function unknownMethod(name: string, era: Era): Refusal {
  // To a 2025 client, 404 would mean that its session has ended.
  const status = era === "2026" ? 404 : 200;
  return new Refusal(status, ErrorCode.unknownMethod, `Method not found: ${preview(name)}`);
}
