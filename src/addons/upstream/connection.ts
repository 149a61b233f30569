import { setTimeout as delay } from "node:timers/promises";
import { Client, ProtocolError, SdkHttpError } from "@modelcontextprotocol/client";
import { LoopError, SERVER_ID, type SourceContext } from "../../kit/mod.ts";
import type { Target } from "./options.ts";
import { Transport } from "./transport.ts";

/** For every request that no caller is waiting on. */
export const OWN_REQUEST = { timeout: 10_000 };
const GOODBYE_MS = 500;

/** One client of an upstream, in whichever era the upstream speaks. */
export class Connection {
  // It declares no capabilities: all callers share it, so a question could reach the wrong user.
  readonly client: Client = new Client({ name: "deno-mcp-kit", version: "1" }, {
    versionNegotiation: { mode: "auto" },
  });
  ownId = "";
  /** The upstream's id, if it states one. */
  upstreamId?: string;
  /** It takes no new requests, and closes when those that it has are done. */
  isRetired = false;
  #transport: Transport;
  #requests = 0;
  #closing?: Promise<void>;

  /** With `onChange`, it listens, and calls that when a list has changed or may have. */
  constructor(target: Target, private ctx: SourceContext, private onChange?: () => void) {
    this.#transport = new Transport(target, ctx.limits.maxFetchBytes);
  }

  async open(): Promise<this> {
    try {
      this.ownId = await this.ctx.serverId();
      await this.client.connect(this.#transport, OWN_REQUEST);
      const id = this.client.getServerCapabilities()?.experimental?.[SERVER_ID]?.id;
      if (id === this.ownId) throw new LoopError("the upstream is this server");
      if (typeof id === "string") this.upstreamId = id;
      if (this.onChange) await this.#listen(this.onChange);
      return this;
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  async use<T>(send: (connection: Connection) => Promise<T>): Promise<T> {
    this.#requests++;
    try {
      return await send(this);
    } finally {
      if (--this.#requests === 0 && this.isRetired) this.close();
    }
  }

  retire(): void {
    if (this.isRetired) return;
    this.isRetired = true;
    if (this.#requests === 0) this.close();
    this.onChange?.();
  }

  /** Ends the session, if the upstream is quick about it, and then every request. Never throws. */
  close(): Promise<void> {
    this.isRetired = true;
    return this.#closing ??= Promise.race([
      this.#transport.terminateSession().catch(() => {}),
      delay(GOODBYE_MS, undefined, { ref: false }),
    ]).then(() => this.#transport.close());
  }

  async #listen(onChange: () => void): Promise<void> {
    const { client } = this;
    for (const list of ["tools", "prompts", "resources"] as const) {
      client.setNotificationHandler(`notifications/${list}/list_changed`, onChange);
    }
    if (client.getProtocolEra() === "legacy") {
      // The SDK opens the stream of notices itself, and has no other way to say that it is lost.
      client.onerror = ({ message }) => {
        if (message.startsWith("Maximum reconnection attempts")) this.retire();
      };
      return;
    }
    const { tools, prompts, resources } = client.getServerCapabilities() ?? {};
    const wanted = {
      toolsListChanged: tools?.listChanged,
      promptsListChanged: prompts?.listChanged,
      resourcesListChanged: resources?.listChanged,
    };
    if (!Object.values(wanted).some(Boolean)) return;
    try {
      const { closed } = await client.listen(wanted, OWN_REQUEST);
      closed.then(() => this.retire());
    } catch (error) {
      // An upstream that will not announce its changes is still polled.
      if (!(error instanceof ProtocolError || error instanceof SdkHttpError)) throw error;
    }
  }
}
