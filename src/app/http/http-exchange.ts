import type { Resumable } from "../../kit/call/client.ts";
import type { Caller } from "../../kit/features/access.ts";
import { randomId } from "../../kit/ids.ts";
import type { JsonObject } from "../../kit/json.ts";
import type { MaybePromise } from "../../kit/maybe-promise.ts";
import { VERSION_2026 } from "../../kit/protocol/envelope.ts";
import { Exchange, type Handshake, type RequestId } from "../../kit/protocol/exchange.ts";
import type { Reply } from "../../kit/protocol/reply.ts";
import { EventLog } from "./event-log.ts";
import type { McpEndpoint } from "./mcp-endpoint.ts";
import type { OpenRequest } from "./open-requests.ts";
import { JSON_HEADERS } from "./refusal.ts";
import type { HttpSession } from "./sessions.ts";
import { MAX_LISTENER_BACKLOG, Sse, SSE_HEADERS, sseEvent } from "./sse.ts";

// Deno copies a `Headers` object without checking each value again.
const OK = { headers: new Headers(JSON_HEADERS) };
/** A call's notices are dropped while its reader is this far behind. Its reply never is. */
const MAX_CALL_BACKLOG = 16 * 1024 * 1024;

/**
 * One POST. The reply is plain JSON if the call ends first, and becomes a stream once there is
 * something to send while the call is still going.
 */
export class HttpExchange extends Exchange implements OpenRequest {
  readonly headers: Headers;
  readonly id?: RequestId;
  #streams?: boolean;
  #newSessionId?: string;
  /** Events from before the stream was opened. */
  #early?: string[];
  #earlyChars = 0;
  #respond?: (response: Response) => void;
  #opening?: ReturnType<typeof setTimeout>;
  #sse?: Sse;
  #log?: EventLog;
  #dropped?: AbortController;
  #isWatching = false;
  #isDone = false;

  constructor(
    private endpoint: McpEndpoint,
    private request: Request,
    readonly caller: Caller,
    readonly session: HttpSession | undefined,
    private message: JsonObject,
  ) {
    super();
    this.headers = request.headers;
    // The dispatcher refuses an id of any other type.
    this.id = message.id as RequestId | undefined;
  }

  get streams(): boolean {
    return this.#streams ??= this.isListener ||
      (!this.endpoint.jsonOnly && this.id !== undefined &&
        this.headers.get("accept")?.includes("text/event-stream") === true);
  }

  override get signal(): AbortSignal {
    if (this.#mayWatch && this.#is2026) this.#watch();
    return super.signal;
  }

  get dropped(): AbortSignal {
    if (this.#mayWatch && !this.#is2026) this.#watch();
    return (this.#dropped ??= new AbortController()).signal;
  }

  get resumable(): Resumable | undefined {
    if (this.session && this.streams) this.#open();
    return this.#log;
  }

  send(message: JsonObject): void {
    if (!this.streams || this.#isDone || this.isCancelled) return;
    const isQuestion = message.id !== undefined;
    const backlog = this.#sse?.backlog ?? this.#earlyChars;
    if (this.isListener && backlog > MAX_LISTENER_BACKLOG) return this.cancel();
    if (!isQuestion && backlog > MAX_CALL_BACKLOG) return;
    const data = JSON.stringify(message);
    if (this.#log) this.#log.send(data, isQuestion);
    else if (this.#sse) this.#sse.send(data);
    else {
      (this.#early ??= []).push(data);
      this.#earlyChars += data.length;
      if (this.#respond) this.#openSoon();
    }
  }

  openSession(handshake: Handshake): void {
    this.#newSessionId = this.endpoint.sessions.newId(this.caller, handshake);
  }

  cancelRequest(id: RequestId): void {
    if (this.session) this.endpoint.cancelRequest(this.session, id);
  }

  keepAlive(): void {
    if (this.streams) this.#open();
    this.#sse?.keepAlive();
    this.#log?.touch();
  }

  override cancel(): void {
    super.cancel();
    this.#finish(undefined);
  }

  /** The HTTP response for the dispatcher's reply. */
  respondWith(reply: MaybePromise<Reply | undefined>): MaybePromise<Response> {
    if (!(reply instanceof Promise)) {
      this.#isDone = true;
      return this.#whole(reply);
    }
    this.endpoint.open.add(this);
    reply.then((reply) => this.#finish(reply));
    return new Promise((respond) => {
      this.#respond = respond;
      if (this.#isDone) respond(this.#whole(undefined));
      else if (this.#early) this.#openSoon();
    });
  }

  get isListener(): boolean {
    return this.message.method === "subscriptions/listen";
  }

  get #is2026(): boolean {
    return !this.session && this.headers.get("mcp-protocol-version") === VERSION_2026;
  }

  /** Once there is a stream, it is the stream that tells us when the client hangs up. */
  get #mayWatch(): boolean {
    return !this.#isWatching && !this.#sse && !this.#isDone;
  }

  #watch(): void {
    this.#isWatching = true;
    const { signal } = this.request;
    if (signal.aborted) this.#hangUp();
    // Deno may abort this signal after a complete reply, too.
    else signal.addEventListener("abort", () => this.#isDone || this.#hangUp());
  }

  /** On 2026, to hang up is to cancel. */
  #hangUp(): void {
    if (this.#is2026) this.cancel();
    else (this.#dropped ??= new AbortController()).abort();
  }

  #finish(reply: Reply | undefined): void {
    this.endpoint.open.delete(this);
    if (this.#isDone) return;
    this.#isDone = true;
    if (this.#opening) clearTimeout(this.#opening);
    if (this.#log) return void this.#log.end(reply?.body);
    if (!this.#sse) return this.#respond?.(this.#whole(reply));
    if (reply) this.#sse.send(reply.body);
    this.#sse.close();
  }

  /** The response for a call that ended before any of it was sent. */
  #whole(reply: Reply | undefined): Response {
    if (!reply) return new Response(null, { status: 202 });
    const { body, status, scopes } = reply;
    if (this.#early && status === 200) {
      const events = [...this.#early, reply.body].map((data) => sseEvent(data));
      return new Response(events.join(""), { headers: SSE_HEADERS });
    }
    if (status === 200 && !this.#newSessionId) return new Response(body, OK);
    const headers = new Headers(JSON_HEADERS);
    if (this.#newSessionId) headers.set("mcp-session-id", this.#newSessionId);
    if (scopes) {
      const { refusals } = this.endpoint.gate;
      headers.set("www-authenticate", refusals.scopeChallenge(this.caller, scopes, this.request));
    }
    if (status === 503) headers.set("retry-after", "1");
    return new Response(body, { status, headers });
  }

  /** A call that ends within this turn needs no stream, whatever it has sent. */
  #openSoon(): void {
    this.#opening ??= setTimeout(() => this.#open(), 0);
  }

  #open(): void {
    if (this.#sse || this.#isDone || !this.#respond) return;
    const { session, endpoint, id } = this;
    const sse = this.#sse = new Sse((byClient) => byClient && this.#hangUp());
    if (session) {
      const { progressToken } = Object(Object(this.message.params)._meta);
      const head = { requestId: id, progressToken, writer: randomId(), at: 0, count: 0, asked: [] };
      this.#log = new EventLog(endpoint.runtime, session, sse, head);
    }
    for (const data of this.#early ?? []) (this.#log ?? sse).send(data);
    this.#early = undefined;
    this.#respond(sse.response);
  }
}
