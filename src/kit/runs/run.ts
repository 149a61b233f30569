import type { Abilities, Era, Progress } from "../call/client.ts";
import type { Ending } from "../call/outcome.ts";
import type { Caller } from "../features/access.ts";
import type { Kind } from "../features/handler.ts";
import { randomId } from "../ids.ts";
import type { JsonObject } from "../json.ts";
import type { Limits } from "../limits.ts";
import { ownedBy } from "../quota.ts";
import type { Question } from "./question.ts";

const DAY = 24 * 60 * 60_000;

/** A call that has paused, as it is stored. Its finished steps are kept beside it. */
export interface Run {
  /** The owner's key and a random part, so that an id means nothing to another caller. */
  id: string;
  owner: Caller;
  kind: Kind;
  name: string;
  /** As JSON. */
  args: string;
  /** Of the kind, the name and the arguments. */
  fingerprint: string;
  era: Era;
  can: Abilities;
  meta?: JsonObject;
  createdAt: number;
  updatedAt: number;
  expiresAt: number;
  /** Nothing of the run is needed past this time. */
  horizon: number;
  /** Every question so far, by its place in the journal. */
  questions: Record<string, Question>;
  /** The places of the questions that the handler last paused on. */
  open: string[];
  answerBy?: number;
  /** A random token for each round of questions. */
  rounds: string[];
  task?: {
    /** When a worker should next look at it. */
    dueAt: number;
    /** Claims in a row that ended with neither progress nor a clean release. */
    crashes: number;
    progress?: Progress;
    cancelled?: boolean;
  };
  /** The `Ending`, as JSON. */
  ending?: string;
}

/** What a handler is waiting for. */
export interface Pause {
  questions: Record<string, Question>;
  wakeAt?: number;
  /** It wants to go on as a task. */
  background?: boolean;
}

export function isRunId(text: unknown): text is string {
  return typeof text === "string" && /^[\w-]{22}\.[\w-]{22}$/.test(text);
}

export function ownerOf(runId: string): string {
  return runId.slice(0, runId.indexOf("."));
}

/** The key of one of a run's records. */
export function recordKey(kind: "run" | "steps" | "lease" | "live", runId: string): string {
  const [owner, rest] = runId.split(".");
  return `${ownedBy(owner)}${kind}/${rest}`;
}

export function horizonFrom(now: number, limits: Limits): number {
  return now + Math.max(DAY, limits.maxTaskTtlMs);
}

export function unanswered(run: Run): Question[] {
  return run.open.map((place) => run.questions[place]).filter((question) => !question.answer);
}

export function endingOf(run: Run): Ending | undefined {
  return run.ending === undefined ? undefined : JSON.parse(run.ending);
}

/** Gives a run that is not a task the full time again. */
export function prolong(run: Run, limits: Limits, extraMs = 0): void {
  if (!run.task) run.expiresAt = Math.min(Date.now() + limits.maxQuestionMs + extraMs, run.horizon);
}

export function applyPause(run: Run, pause: Pause, limits: Limits): void {
  const now = Date.now();
  const open = Object.keys(pause.questions);
  if (open.some((place) => !run.open.includes(place))) {
    run.rounds.push(randomId());
    run.answerBy = now + limits.maxQuestionMs;
    prolong(run, limits);
  }
  const keys = new Set(Object.values(run.questions).map(({ key }) => key));
  for (const [place, question] of Object.entries(pause.questions)) {
    if (run.questions[place]) continue;
    // A key is never used twice, so an answer can only go to the question that was shown.
    const key = keys.has(question.key) ? `${question.key}-${keys.size}` : question.key;
    run.questions[place] = { ...question, key };
    keys.add(key);
  }
  for (const place of run.open) {
    // The run is written whole at each change, and a replay needs only the answers.
    if (run.questions[place].answer && !pause.questions[place]) run.questions[place].params = {};
  }
  run.open = open;
  if (pause.background) {
    run.task = { dueAt: now, crashes: 0 };
    run.expiresAt = run.createdAt + limits.maxTaskTtlMs;
  } else if (run.task) {
    const questionsAt = open.length === 0 ? Infinity : unanswered(run).length ? run.answerBy! : now;
    run.task.dueAt = Math.min(pause.wakeAt ?? Infinity, questionsAt);
  }
}

export function applyEnding(run: Run, ending: Ending, limits: Limits): void {
  // Only the ending is needed now, and answers may be secrets.
  Object.assign(run, { ending: JSON.stringify(ending), args: "", questions: {}, open: [] });
  prolong(run, limits);
}
