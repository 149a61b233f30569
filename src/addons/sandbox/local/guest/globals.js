// Runs inside QuickJS before the code, to give it `console`, timers, `input` and host functions.
((host, inspect, { inputJson, functionNames, maxCalls }) => {
  const { parse, stringify: toJson } = JSON;
  // Left to itself, JSON makes `{}` of a Map or a Set, and throws for a bigint.
  const stringify = (value) =>
    toJson(
      value,
      (_, one) =>
        typeof one === "bigint"
          ? `${one}`
          : one instanceof Map || one instanceof Set
          ? [...one]
          : one,
    );
  /** What to do when the host answers, by the id of the timer or call. */
  const waiting = new Map();
  let lastId = 0;

  function format([first, ...rest]) {
    const show = (value) => typeof value === "string" ? value : inspect(value);
    const fill = (mark) => {
      if (mark === "%%") return "%";
      if (rest.length === 0) return mark;
      const value = rest.shift();
      if (mark === "%c") return "";
      return show(mark === "%i" ? parseInt(value) : /[df]/.test(mark) ? Number(value) : value);
    };
    if (typeof first === "string" && rest.length > 0) first = first.replace(/%[%sdifoOc]/g, fill);
    return [first, ...rest].map(show).join(" ");
  }

  const printer = (write) => (...args) => write(`${args.length > 0 ? format(args) : ""}\n`);
  const [log, error] = [printer(host.stdout), printer(host.stderr)];
  const [startTimes, counts] = [new Map(), new Map()];
  const timeLog = (label = "default", ...args) =>
    log(`${label}: ${Date.now() - startTimes.get(label)}ms`, ...args);
  globalThis.console = {
    log,
    info: log,
    debug: log,
    dir: (value) => log(value),
    table: (value) => log(value),
    dirxml: log,
    group: log,
    groupCollapsed: log,
    groupEnd() {},
    clear() {},
    count(label = "default") {
      counts.set(label, (counts.get(label) ?? 0) + 1);
      log(`${label}: ${counts.get(label)}`);
    },
    countReset: (label = "default") => void counts.delete(label),
    error,
    warn: error,
    trace: error,
    assert: (holds, ...args) => void (holds || error("Assertion failed", ...args)),
    time: (label = "default") => void startTimes.set(label, Date.now()),
    timeLog,
    timeEnd: timeLog,
  };

  const timers = new Set();
  const timer = (repeats) => (callback, ms = 0, ...args) => {
    const id = ++lastId;
    const arm = () => {
      host.setTimer(id, Number(ms));
      timers.add(id);
      waiting.set(id, () => {
        if (repeats) arm();
        else timers.delete(id);
        callback(...args);
      });
    };
    arm();
    return id;
  };
  globalThis.setTimeout = timer(false);
  globalThis.setInterval = timer(true);
  globalThis.clearTimeout = globalThis.clearInterval = (id) => {
    if (!timers.delete(id)) return;
    waiting.delete(id);
    host.clearTimer(id);
  };

  // Calls past `maxCalls` wait here, where they count against the run's own memory.
  const queue = [];
  let [calls, nextInQueue] = [0, 0];
  async function call(name, json) {
    if (calls < maxCalls) calls++;
    else await new Promise((resolve) => queue.push(resolve));
    try {
      const id = ++lastId;
      host.call(id, name, json);
      return await new Promise((resolve) => waiting.set(id, resolve));
    } finally {
      if (nextInQueue < queue.length) queue[nextInQueue++]();
      else calls--;
    }
  }
  for (const name of functionNames) {
    globalThis[name] = async (...args) => {
      // Made now, while the stack still has the caller's line.
      const failure = new Error();
      const { json, error } = await call(name, stringify(args));
      if (error !== undefined) throw Object.assign(failure, { message: error });
      return json && parse(json);
    };
  }

  globalThis.input = inputJson && parse(inputJson);

  const fail = (error) => host.fail(`Uncaught ${inspect(error)}`);
  return {
    fail,
    start: (main) => void main().then((value) => host.done(stringify(value) ?? "")),
    receive(answer) {
      const act = waiting.get(answer.id);
      waiting.delete(answer.id);
      try {
        act(answer);
      } catch (error) {
        fail(error);
      }
    },
  };
});
