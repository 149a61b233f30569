import { SdkHttpError } from "@modelcontextprotocol/client";
import { LoopError, maskKnown, type SourceContext } from "../../kit/mod.ts";
import { Connection } from "./connection.ts";
import { isOn, nameOf, type Target, targetOf, type UpstreamOptions } from "./options.ts";
import { Prefix } from "./prefix.ts";

/** A request was not sent, so it had no effect. */
export class NotConnected extends Error {
  constructor(cause: unknown) {
    super("The upstream cannot be reached.", { cause });
  }
}

/** The way to an upstream: it connects on first use, and again when a connection is lost. */
export class Link {
  readonly name: string;
  readonly prefix: Prefix;
  #target?: Target;
  #connection?: Connection;
  #opened?: Promise<Connection>;
  #isClosed = false;

  constructor(
    options: UpstreamOptions,
    readonly ctx: SourceContext,
    private onChange?: () => void,
  ) {
    this.name = nameOf(options);
    this.prefix = new Prefix(options.prefix);
    if (isOn(options, ctx.use)) this.#target = targetOf(options, ctx.use);
    ctx.onStop(() => {
      this.#isClosed = true;
      return this.#connection?.close();
    });
  }

  /** Runs `send` on an open connection. Requests that arrive while one opens all wait for it. */
  async use<T>(send: (connection: Connection) => Promise<T>): Promise<T> {
    const connection = await this.#connect();
    try {
      return await connection.use(send);
    } catch (error) {
      // This is how an upstream turns away a session, or an era, that it no longer knows. It has
      // not acted on the request, so this is the one failure after which it is safe to try again.
      if (!(error instanceof SdkHttpError && [400, 404].includes(error.status))) throw error;
      connection.retire();
      return await (await this.#connect()).use(send);
    }
  }

  /** An upstream may quote this server's credentials, which are not for its callers. */
  withoutSecrets<T>(reply: T): T {
    const secrets = this.#target?.secrets ?? [];
    if (secrets.length === 0 || reply === undefined) return reply;
    const hide = (_key: string, one: unknown): unknown =>
      typeof one === "string" ? maskKnown(one, secrets) : one;
    return JSON.parse(JSON.stringify(reply, hide));
  }

  /** Makes the next request connect afresh. */
  reset(): void {
    this.#connection?.retire();
  }

  #connect(): Promise<Connection> {
    if (this.#opened && !this.#connection?.isRetired) return this.#opened;
    if (!this.#target) throw new NotConnected("its url is not set");
    if (this.#isClosed) throw new NotConnected("this server has stopped");
    this.#connection = new Connection(this.#target, this.ctx, this.onChange);
    return this.#opened = this.#connection.open().catch((cause) => {
      throw cause instanceof LoopError ? cause : new NotConnected(cause);
    });
  }
}
