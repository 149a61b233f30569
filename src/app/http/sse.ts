const encoder = new TextEncoder();

export const SSE_HEADERS = {
  "content-type": "text/event-stream",
  "cache-control": "no-store, no-transform",
  "x-accel-buffering": "no",
  "x-content-type-options": "nosniff",
};

export function sseEvent(data: string, id?: string): string {
  return `${id === undefined ? "" : `id: ${id}\n`}data: ${data}\n\n`;
}

/** One response of server-sent events. */
export class Sse {
  readonly response: Response;
  isOpen = true;
  #controller!: ReadableStreamDefaultController<Uint8Array>;

  /** `onClose` is called once, with whether it was the client that closed. */
  constructor(private onClose: (byClient: boolean) => void = () => {}) {
    const body = new ReadableStream<Uint8Array>({
      start: (controller) => void (this.#controller = controller),
      cancel: () => this.#closed(true),
    }, { highWaterMark: 0, size: (chunk) => chunk.length });
    this.response = new Response(body, { headers: SSE_HEADERS });
    // Proxies and clients wait for the first bytes before they pass the headers on.
    this.keepAlive();
  }

  /** The bytes that the client has yet to take. */
  get backlog(): number {
    return this.isOpen ? -(this.#controller.desiredSize ?? 0) : 0;
  }

  send(data: string, id?: string): void {
    this.#write(sseEvent(data, id));
  }

  /** An event with no message, which gives the client an id to resume from. */
  prime(id: string): void {
    this.#write(`id: ${id}\nretry: 1000\ndata: \n\n`);
  }

  keepAlive(): void {
    if (this.backlog === 0) this.#write(": \n\n");
  }

  close(): void {
    if (this.isOpen) this.#controller.close();
    this.#closed(false);
  }

  #write(text: string): void {
    if (this.isOpen) this.#controller.enqueue(encoder.encode(text));
  }

  #closed(byClient: boolean): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    this.onClose(byClient);
  }
}

/** A listener that is this far behind is cut off, and can come back for what it missed. */
export const MAX_LISTENER_BACKLOG = 1024 * 1024;
