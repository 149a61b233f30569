import type { Writer } from "./outbox.ts";
import { stdout } from "./stdout.ts";

/** Loading `node:net` is slow, so a host gets its handshake and its first list before that. */
const FIRST_WRITES = 3;

/**
 * Writes to a stdio client, one write at a time. `Deno.stdout` hands each write to another thread,
 * which doubles the time of a small call, so this moves on to a socket over the same pipe.
 */
export function replyWriter(): Writer {
  let [writer, writes] = [stdout, 0];
  return {
    write(bytes) {
      if (writes++ === FIRST_WRITES) writer = socketWriter() ?? stdout;
      return writer.write(bytes);
    },
  };
}

function socketWriter(): Writer | undefined {
  // There, a socket over standard output blocks the process while the client does not read.
  if (Deno.build.os === "windows") return undefined;
  const { Socket } = globalThis.process.getBuiltinModule("node:net");
  try {
    // An error is given to the write that met it, too.
    const socket = new Socket({ fd: 1, readable: false }).on("error", () => {});
    return {
      write: (bytes) =>
        new Promise((resolve, reject) => {
          socket.write(bytes, (error) => error ? reject(error) : resolve(bytes.length));
        }),
    };
  } catch {
    // The output is a file or a terminal, or Deno is older than 2.7.14.
    return undefined;
  }
}
