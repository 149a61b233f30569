import { type Client, NO_ABILITIES } from "../../kit/call/client.ts";
import type { Ending } from "../../kit/call/outcome.ts";
import { messageOf, SetupError } from "../../kit/errors.ts";
import { localUser } from "../../kit/features/access.ts";
import type { Kind } from "../../kit/features/handler.ts";
import { type JsonObject, preview } from "../../kit/json.ts";
import { follow } from "../../kit/runs/follow.ts";
import { takeResponse } from "../../kit/runs/question.ts";
import { serveCall } from "../../kit/runs/serve-call.ts";
import type { Runtime } from "../../kit/runtime.ts";
import type { Shell } from "../shell.ts";
import { showNotice, Terminal } from "./terminal.ts";

const KINDS: Kind[] = ["tool", "prompt", "resource"];

export async function run([name, json = "{}", ...more]: string[], shell: Shell): Promise<string> {
  if (!name || more.length > 0) {
    throw new SetupError(`Give a name, and the arguments as one word: call NAME '{"id": 1}'`);
  }
  const args = parseJson(json);
  shell.checkSettings();
  const runtime = await shell.open();
  await runtime.start();
  const kind = KINDS.find((kind) => runtime.registry.lookUp(kind, name));
  if (!kind) throw new SetupError(`No tool, prompt or resource is ${preview(name)}. See list.`);

  const call = { kind, name, args: kind === "resource" ? name : args, client: client(true) };
  const ending = await seeThrough(runtime, await serveCall(runtime, call, {}));
  if ("error" in ending) throw new SetupError(ending.error.message);
  const { content, contents, messages, isError } = ending.result;
  const text = [content ?? contents ?? messages].flat().map((one) => show(Object(one))).join("\n");
  if (isError) throw new SetupError(text);
  return text;
}

/** A client at the terminal. Only without `tasks` does it stay for a task's progress and result. */
function client(tasks: boolean): Client {
  return {
    caller: localUser,
    era: "2026",
    can: { ...NO_ABILITIES, form: true, url: true, sampling: true, roots: true, tasks },
    meta: { progressToken: 0 },
    logLevel: "debug",
    channel: { signal: new AbortController().signal, send: showNotice },
  };
}

/** Answers a run's questions until it ends, however long that takes. */
async function seeThrough(runtime: Runtime, ending: Ending): Promise<Ending> {
  using terminal = new Terminal();
  const patient = client(false);
  while ("result" in ending && (ending.result.taskId ?? ending.result.requestState)) {
    const { taskId, requestState, inputRequests } = ending.result;
    const [id] = String(taskId ?? requestState).split("~");
    const answers = new Map<string, JsonObject>();
    for (const [key, request] of Object.entries(Object(inputRequests))) {
      answers.set(key, await terminal.answer(Object(request)));
    }
    await runtime.runs.answer(id, (question) => takeResponse(question, answers.get(question.key)));
    ending = await follow(runtime, patient, await runtime.runs.get(id), Infinity);
  }
  return ending;
}

/** A content block, a prompt's message or a resource's contents, as text. */
function show({ role, content, resource, text, uri, type, mimeType }: JsonObject): string {
  if (role) return `${role}: ${show(Object(content))}`;
  if (resource) return show(Object(resource));
  if (typeof text === "string") return text;
  return `[${[type, mimeType, uri].filter(Boolean).join(" ")}]`;
}

function parseJson(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch (error) {
    throw new SetupError(`The arguments are not JSON, as in '{"id": 1}': ${messageOf(error)}`);
  }
}
