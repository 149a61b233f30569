import type { Caller } from "../../kit/features/access.ts";
import { andThen } from "../../kit/maybe-promise.ts";
import type { Dispatcher } from "../../kit/protocol/dispatcher.ts";
import { VERSION_2026 } from "../../kit/protocol/envelope.ts";
import type { RequestId } from "../../kit/protocol/exchange.ts";
import { parseMessage } from "../../kit/protocol/message.ts";
import { Refusal } from "../../kit/errors.ts";
import type { Runtime } from "../../kit/runtime.ts";
import type { Gate } from "../auth/gate.ts";
import type { Handler } from "./guard.ts";
import { HttpExchange } from "./http-exchange.ts";
import { OpenRequests } from "./open-requests.ts";
import { readBody } from "./read-body.ts";
import { JSON_HEADERS, refusal } from "./refusal.ts";
import { ResumedStream } from "./resumed-stream.ts";
import { SessionStream } from "./session-stream.ts";
import { type HttpSession, Sessions } from "./sessions.ts";

const ALLOW = { allow: "GET, POST, DELETE" };

/** `/mcp`: streamable HTTP, for both eras. */
export class McpEndpoint {
  readonly runtime: Runtime;
  readonly sessions: Sessions;
  readonly open: OpenRequests = new OpenRequests();

  constructor(readonly dispatcher: Dispatcher, readonly gate: Gate, readonly jsonOnly: boolean) {
    const runtime = this.runtime = dispatcher.runtime;
    this.sessions = new Sessions(runtime);
    runtime.feed.on("cancel", ({ subject }) => {
      const { key, id } = JSON.parse(subject);
      this.#cancel(key, id);
    });
    runtime.stopping.addEventListener("abort", () => {
      this.open.cancelIf((request) => request instanceof SessionStream);
    });
  }

  handle: Handler = (request, info) => {
    if (request.method === "OPTIONS") return new Response(null, { status: 204, headers: ALLOW });
    return andThen(this.gate.identify(request, info), (caller) => {
      if (caller instanceof Response) return caller;
      return request.method === "POST" ? this.#post(request, caller) : this.#other(request, caller);
    });
  };

  /** Cancels a request, or with no `id` all of the session's, on whichever instance it runs. */
  cancelRequest(session: HttpSession, id?: RequestId): void {
    if (String(id).length > 256) return;
    // What is found here may be only a resumed stream, whose handler runs elsewhere.
    this.#cancel(session.key, id);
    this.runtime.feed.publish("cancel", JSON.stringify({ key: session.key, id }));
  }

  async #post(request: Request, caller: Caller): Promise<Response> {
    const { headers } = request;
    const { limits } = this.runtime;
    // A web page can send other types without a preflight, so they must be refused.
    const type = headers.get("content-type");
    if (type !== "application/json" && !/^application\/json\s*(;|$)/i.test(type ?? "")) {
      return refusal(415, "The Content-Type must be application/json.");
    }
    let message, session;
    try {
      message = parseMessage(await readBody(request, limits), limits);
      let refused = this.gate.confirm(caller, request, message);
      if (refused instanceof Promise) refused = await refused;
      if (refused) return refused;
      const id = headers.get("mcp-session-id");
      if (
        id && Object(message).method !== "initialize" &&
        headers.get("mcp-protocol-version") !== VERSION_2026
      ) {
        session = this.sessions.find(caller, id);
        if (session instanceof Promise) session = await session;
        if (!session) return noSession();
      }
    } catch (error) {
      const isUnread = message === undefined && !(error instanceof Refusal);
      if (isUnread) return refusal(400, "The request's body could not be read.");
      return this.#failure(error, Object(message).id);
    }
    const exchange = new HttpExchange(this, request, caller, session, Object(message));
    return exchange.respondWith(this.dispatcher.receive(message, exchange));
  }

  async #other({ method, headers }: Request, caller: Caller): Promise<Response> {
    const id = headers.get("mcp-session-id");
    if (!id || (method !== "GET" && method !== "DELETE")) {
      return refusal(
        405,
        "Send MCP messages by POST. GET and DELETE need an Mcp-Session-Id.",
        ALLOW,
      );
    }
    try {
      const session = await this.sessions.find(caller, id);
      if (!session) return noSession();
      if (method === "DELETE") {
        await session.end();
        this.cancelRequest(session);
        return new Response(null, { status: 204 });
      }
      if (this.runtime.stopping.aborted) return refusal(503, "The server is shutting down.");
      this.runtime.subscriptions.checkRoom(caller);
      const lastEventId = headers.get("last-event-id");
      const [, streamId, sent] = lastEventId?.match(/^([\w-]{22})\.(\d{1,9})(?:~|$)/) ?? [];
      if (streamId) {
        return await new ResumedStream(this, caller, session, streamId, Number(sent)).open();
      }
      return await new SessionStream(this, caller, session).open(lastEventId);
    } catch (error) {
      return this.#failure(error);
    }
  }

  #cancel(sessionKey: string, id?: RequestId): void {
    this.open.cancelIf((request) =>
      request.session?.key === sessionKey && (id === undefined || request.id === id)
    );
  }

  #failure(error: unknown, id?: unknown): Response {
    const { body, status } = this.dispatcher.replies.writeError(error, id);
    // An error with no status of its own is the store's.
    return new Response(body, { status: status === 200 ? 503 : status, headers: JSON_HEADERS });
  }
}

function noSession(): Response {
  return refusal(404, "The session has ended, or is not yours. Send initialize again.");
}
