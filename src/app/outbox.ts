const encoder = new TextEncoder();

export interface Writer {
  write(bytes: Uint8Array): Promise<number>;
}

export async function writeAll(writer: Writer, bytes: Uint8Array): Promise<void> {
  for (let at = 0; at < bytes.length;) at += await writer.write(bytes.subarray(at));
}

/** Gathers lines and writes them in batches, so that a slow reader never blocks the process. */
export class Outbox {
  /** Roughly how many bytes are waiting to be written. */
  backlog = 0;
  #text = "";
  #flushing?: Promise<void>;

  /** `gather` says how long to wait for more lines. `onBroken` is told if the reader has gone. */
  constructor(
    private writer: Writer,
    private gather: () => Promise<unknown>,
    private onBroken: () => void = () => {},
  ) {}

  add(line: string): void {
    this.backlog += line.length;
    this.#text += `${line}\n`;
    this.#flushing ??= this.#flush();
  }

  /** Resolves when all has been written. */
  async flushed(): Promise<void> {
    await this.#flushing;
  }

  async #flush(): Promise<void> {
    await this.gather();
    while (this.#text) {
      const [bytes, size] = [encoder.encode(this.#text), this.backlog];
      this.#text = "";
      await writeAll(this.writer, bytes).catch(this.onBroken);
      this.backlog -= size;
      if (this.#text) await this.gather();
    }
    this.#flushing = undefined;
  }
}
