import { writeAll, type Writer } from "./outbox.ts";

// Over stdio, one stray line on standard output breaks the connection. So importing this module
// sends everything to standard error, and the protocol and the commands keep the real thing.
const write = Deno.stdout.write.bind(Deno.stdout);

/** Writes to the real standard output. */
export const stdout: Writer = { write };

Object.assign(console, { log: console.error, info: console.error, debug: console.error });
for (const method of ["table", "dir", "group", "groupCollapsed", "count", "timeLog", "timeEnd"]) {
  Object.assign(console, { [method]: console.error });
}
// `process.stdout` writes through these, too.
Object.defineProperties(Deno.stdout, {
  write: { value: Deno.stderr.write.bind(Deno.stderr) },
  writeSync: { value: Deno.stderr.writeSync.bind(Deno.stderr) },
  writable: { get: () => Deno.stderr.writable },
});

/** Prints a command's output. */
export async function print(text: string): Promise<void> {
  await writeAll(stdout, new TextEncoder().encode(`${text}\n`));
}
