import { Buffer } from "node:buffer";
import { localUser } from "../kit/features/access.ts";
import { Connection } from "../kit/protocol/connection.ts";
import type { Dispatcher } from "../kit/protocol/dispatcher.ts";
import { tooLarge } from "../kit/protocol/message.ts";
import { Outbox } from "./outbox.ts";
import { replyWriter } from "./reply-writer.ts";

const MAX_BACKLOG = 16 * 1024 * 1024;
const NEWLINE = 10;
const ID_BYTES = 200;

/** Serves one client over standard input and output, a message a line. */
export class Stdio {
  /** True once a client sends a message; false if the input ends with none. */
  readonly spoken: Promise<boolean>;
  /** Resolves when a client that has spoken goes away. */
  readonly gone: Promise<void>;
  #spoken = Promise.withResolvers<boolean>();
  #gone = Promise.withResolvers<void>();
  #outbox = new Outbox(replyWriter(), () => Promise.resolve(), this.#gone.resolve);
  #connection: Connection;

  constructor(private dispatcher: Dispatcher) {
    this.spoken = this.#spoken.promise;
    this.gone = this.#gone.promise;
    this.#connection = new Connection(dispatcher, localUser, (message, isNotice) => {
      if (!isNotice || this.#outbox.backlog < MAX_BACKLOG) this.#outbox.add(message);
    });
    // Input that cannot be read at all, as when there is none, is input that has ended.
    this.#read().catch(() => {}).then(async () => {
      this.#spoken.resolve(false);
      if (await this.spoken) this.#gone.resolve();
    });
  }

  /** True while a reply is owed or unwritten. */
  get isBusy(): boolean {
    return this.#connection.isBusy || this.#outbox.backlog > 0;
  }

  async #read(): Promise<void> {
    const { limits } = this.dispatcher.runtime;
    const decoder = new TextDecoder();
    const buffer = Buffer.alloc(256 * 1024);
    let parts: Uint8Array[] = [];
    let size = 0;
    const endLine = (last: Uint8Array): void => {
      if (size + last.length > limits.maxMessageBytes) {
        const start = Buffer.concat([...parts, last], ID_BYTES).toString();
        const end = Buffer.concat([...parts.slice(-1), last]).subarray(-ID_BYTES).toString();
        this.#connection.refuse(tooLarge(limits, idIn(start, end)));
      } else this.#receive(decoder.decode(size > 0 ? Buffer.concat([...parts, last]) : last));
      if (size > 0) [parts, size] = [[], 0];
    };
    for (let count; (count = await Deno.stdin.read(buffer)) !== null;) {
      const chunk = buffer.subarray(0, count);
      let at = 0;
      for (let end; (end = chunk.indexOf(NEWLINE, at)) >= 0; at = end + 1) {
        endLine(chunk.subarray(at, end));
        // A client that does not read its replies is not read from.
        if (this.#outbox.backlog > MAX_BACKLOG) await this.#outbox.flushed();
      }
      if (at === count) continue;
      // Of a line that is too long, only the two ends are kept.
      if ((size += count - at) > limits.maxMessageBytes) parts.length = Math.min(parts.length, 1);
      parts.push(new Uint8Array(chunk.subarray(at)));
    }
    endLine(new Uint8Array());
  }

  #receive(line: string): void {
    const first = line.trimStart()[0];
    if (first === undefined) return;
    // Someone who types at the terminal is not a client.
    if (first === "{" || first === "[") this.#spoken.resolve(true);
    this.#connection.receive(line);
  }
}

/** A request's id, from either end of its text, so that the client can match our refusal to it. */
function idIn(start: string, end: string): unknown {
  const found = start.match(/^\{[^{[]*?"id"\s*:\s*(\d+|"[\w .:-]*")/) ??
    end.match(/"id"\s*:\s*(\d+|"[\w .:-]*")[^{}[\]]*\}\s*$/);
  return found && (found[1].startsWith('"') ? found[1].slice(1, -1) : Number(found[1]));
}
