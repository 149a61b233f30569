// @ts-check
/**
 * Runs inside the VM: starts the code as a Deno process that may do nothing but read its input and
 * write its value, holds it to the limits, and leaves `result.json`. It is JavaScript because it is
 * imported as text, and `deno pack` would rename a TypeScript file in the import alone.
 */
import { Transcript } from "../transcript.ts";

Deno.chdir(new URL(".", import.meta.url));
/** @type {import("../engine.ts").Job} */
const job = JSON.parse(Deno.readTextFileSync("job.json"));
const file = job.language === "typescript" ? "code.ts" : "code.js";
// On the code's first line, so that every line keeps its number.
Deno.writeTextFileSync(file, `export default async () => { ${job.code}\n};`);
Deno.writeTextFileSync("input.json", job.inputJson ?? "");
Deno.writeTextFileSync("value.json", "");
Deno.writeTextFileSync(
  "main.js",
  `import main from "./${file}";
  const json = Deno.readTextFileSync("input.json");
  globalThis.input = json ? JSON.parse(json) : undefined;
  const plain = (_, one) =>
    typeof one === "bigint" ? String(one) : one instanceof Map || one instanceof Set ? [...one] : one;
  Deno.writeTextFileSync("value.json", JSON.stringify(await main(), plain) ?? "");`,
);

const transcript = new Transcript(job);
const child = new Deno.Command(Deno.execPath(), {
  args: [
    ...["run", "--quiet", "--no-prompt", "--no-config", "--no-remote", "--no-npm"],
    ...["--allow-read=input.json", "--allow-write=value.json"],
    `--v8-flags=--max-old-space-size=${Math.ceil(job.maxMemoryBytes / 2 ** 20)}`,
    "main.js",
  ],
  clearEnv: true,
  env: { NO_COLOR: "1", DENO_DIR: "cache", DENO_NO_UPDATE_CHECK: "1" },
  stdin: "null",
  stdout: "piped",
  stderr: "piped",
}).spawn();

function finish() {
  Deno.writeTextFileSync("result.json", JSON.stringify(transcript.result));
  Deno.exit();
}

function stop() {
  try {
    child.kill("SIGKILL");
  } catch {
    // It has ended already.
  }
  finish();
}

/** @param {"stdout" | "stderr"} stream */
async function collect(stream) {
  const folder = new URL(".", import.meta.url).href;
  for await (const text of child[stream].pipeThrough(new TextDecoderStream())) {
    transcript.write(stream, stream === "stderr" ? text.replaceAll(folder, "") : text);
    if (transcript.result) stop();
  }
}

setTimeout(() => {
  transcript.outOfTime();
  stop();
}, job.timeoutMs);
const [{ code, signal }] = await Promise.all([child.status, collect("stdout"), collect("stderr")]);
// V8 aborts when its heap is full, and the kernel kills when the VM is.
if (signal) transcript.outOfMemory();
else transcript.exit(code, Deno.readTextFileSync("value.json"));
finish();
