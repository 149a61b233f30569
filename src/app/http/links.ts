import { localUser } from "../../kit/features/access.ts";
import type { Run } from "../../kit/runs/run.ts";
import type { Shell } from "../shell.ts";

/** Gives the address of a run's question page. */
export class Links {
  /** The HTTP server's address, while it listens. */
  baseUrl?: string;
  #loopbackUrl?: Promise<string>;

  constructor(private shell: Shell) {}

  async to({ id, owner }: Run): Promise<string> {
    // The user of stdio has no token, so a server that demands one cannot be where they answer.
    const isServed = this.baseUrl &&
      (owner.id !== localUser.id || !(await this.shell.gate()).hasAuthentication);
    return `${isServed ? this.baseUrl : await (this.#loopbackUrl ??= this.#listen())}/q/${id}`;
  }

  async #listen(): Promise<string> {
    const { loopbackPages } = await import("./routes.ts");
    const handler = await loopbackPages(this.shell);
    const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, handler);
    return `http://127.0.0.1:${server.addr.port}`;
  }
}
