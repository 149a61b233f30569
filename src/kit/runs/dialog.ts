import { type Client, notification } from "../call/client.ts";
import type { Ending } from "../call/outcome.ts";
import type { Caller } from "../features/access.ts";
import { randomId } from "../ids.ts";
import type { JsonObject } from "../json.ts";
import type { Runtime } from "../runtime.ts";
import { hostCanAsk, type Question, takeError, takeResponse, toRequest } from "./question.ts";
import { type Run, unanswered } from "./run.ts";

/** Puts a run's questions to one client, in the way that its era does. */
export class Dialog {
  #asked: Set<string>;
  /** The questions for which this client was sent to a page. */
  #visits = new Set<string>();

  constructor(private runtime: Runtime, private client: Client, run: Run) {
    this.#asked = client.channel.resumable?.asked ?? new Set();
    // A stream that was taken over may have sent its client to a page already.
    for (const { kind, key } of run.open.map((place) => run.questions[place])) {
      if (kind === "url" && this.#asked.has(key)) this.#visits.add(key);
    }
  }

  /** Gives the reply that carries the questions, or says what to do instead. */
  async put(run: Run): Promise<Ending | "wait" | "link"> {
    const { era, can, channel } = this.client;
    const open = unanswered(run);
    const forHost = open.filter((question) => hostCanAsk(question, can));
    if (forHost.length === 0) {
      return open.every((question) => question.host === "opened") ? "wait" : "link";
    }
    if (era === "2026") {
      const inputRequests = await requestsFor(this.runtime, run, forHost);
      const requestState = `${run.id}~${run.rounds.at(-1)}`;
      return { result: { resultType: "input_required", inputRequests, requestState } };
    }
    const unsent = forHost.filter(({ key }) => !this.#asked.has(key));
    for (const [key, request] of Object.entries(await requestsFor(this.runtime, run, unsent))) {
      this.#asked.add(key);
      if (request.params.mode === "url") {
        request.params.elicitationId = `${run.id}~${key}`;
        this.#visits.add(key);
      }
      // The id says where the answer goes, so that it may come late, or to another instance.
      channel.send({ jsonrpc: "2.0", id: `${run.id}~${randomId()}~${key}`, ...request });
    }
    return "wait";
  }

  /** Tells a 2025 host of each page that its user has finished with. */
  update(run: Run): void {
    for (const key of this.#visits) {
      if (unanswered(run).some((question) => question.key === key)) continue;
      this.#visits.delete(key);
      const params = { elicitationId: `${run.id}~${key}` };
      this.client.channel.send(notification("notifications/elicitation/complete", params));
    }
  }
}

/** The requests that put `questions` to a host, by key. */
export async function requestsFor(
  { env }: Runtime,
  run: Run,
  questions: Question[],
): Promise<Record<string, { method: string; params: JsonObject }>> {
  const entries = questions.map(async (
    one,
  ) => [one.key, await toRequest(one, () => env.link(run))]);
  return Object.fromEntries(await Promise.all(entries));
}

/** Takes a 2025 host's response to one of our requests. */
export async function receiveResponse(
  { runs }: Runtime,
  caller: Caller,
  { id, result, error }: JsonObject,
): Promise<void> {
  if (typeof id !== "string") return;
  const [runId, , ...key] = id.split("~");
  if (!await runs.owned(caller, runId)) return;
  await runs.answer(runId, (question) => {
    if (question.key !== key.join("~")) return;
    if (!error) takeResponse(question, result);
    // A 2025 host does not answer twice, so a response that cannot be read is as good as an error.
    if (question.answer || question.host) return;
    const { message } = Object(error);
    takeError(question, typeof message === "string" ? message.slice(0, 500) : "No reason given.");
  });
}
