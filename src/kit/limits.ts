const MiB = 1024 * 1024;
const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;

/** Each limit's default and meaning. The app offers each as a flag: `--max-call-ms`, and so on. */
export const limitTable = {
  maxMessageBytes: [4 * MiB, "Size of one incoming message, and of one structured result"],
  maxNesting: [128, "Levels of nesting in one message"],
  maxCallMs: [50_000, "Time for a call that is not a task"],
  maxCallsInFlight: [2000, "Calls in flight in one process"],
  maxListeners: [10_000, "Open notification streams in one process; one caller gets half"],
  maxSubscriptions: [1000, "Subscriptions of one session or stream"],
  maxResultChars: [60_000, "Text of one result, past which it is cut and linked"],
  maxValueBytes: [16 * MiB, "Size of one stored value"],
  maxFetchBytes: [16 * MiB, "Size of one reply to ctx.fetch"],
  maxCallerBytes: [256 * MiB, "Runs, results and events kept for one caller"],
  maxLiveRuns: [1000, "Unfinished tasks and questions of one caller"],
  maxQuestionMs: [15 * MINUTE, "Time to answer a question"],
  maxSessionIdleMs: [7 * DAY, "Time until an unused 2025 session ends"],
  maxTaskTtlMs: [DAY, "Time for which a task and its result are kept"],
  maxTaskWaitMs: [20_000, "Time that a client without tasks waits before it gets a handle"],
  maxRunningTasks: [64, "Tasks running at once in one process; one caller gets half"],
  maxLeaseMs: [10_000, "Time until a silent worker's task goes to another"],
  maxFailedSignIns: [60, "Failed sign-ins a minute from one address"],
  maxDrainMs: [4000, "Time that calls get to finish at shutdown"],
} as const satisfies Record<string, readonly [number, string]>;

export type Limits = Record<keyof typeof limitTable, number>;

/** The default limits, with `overrides` applied. */
export function limitsWith(overrides: Partial<Limits> = {}): Limits {
  const defaults = Object.entries(limitTable).map(([name, [value]]) => [name, value]);
  return { ...Object.fromEntries(defaults), ...overrides };
}

/** Names a limit in a refusal, so that whoever reads it knows what to raise. */
export function nameLimit(limits: Limits, name: keyof Limits): string {
  return `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)} is ${limits[name]}`;
}
