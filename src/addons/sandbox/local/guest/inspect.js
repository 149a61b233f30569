// Runs inside QuickJS, to show a value on one line, much as Deno's console does.
(function inspect(value, parents = []) {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function") return `[Function: ${value.name || "anonymous"}]`;
  if (typeof value !== "object" || value === null) {
    return Object.is(value, -0) ? "-0" : String(value);
  }
  if (value instanceof Date) return value.toJSON() ?? "Invalid Date";
  if (value instanceof RegExp) return String(value);
  if (value instanceof Error) {
    // Only the code's own frames, and no columns: removing types moves those.
    const frames = String(value.stack).split("\n").filter((frame) => /[ (]code:\d+/.test(frame));
    const lines = frames.map((frame) => frame.replace(/(code:\d+):\d+/, "$1"));
    const hasCause = value.cause !== undefined && parents.length < 4;
    const cause = hasCause ? [`Caused by ${inspect(value.cause, [...parents, value])}`] : [];
    return [`${value.name}: ${value.message}`, ...new Set(lines), ...cause].join("\n");
  }
  if (parents.includes(value)) return "[Circular]";
  const kind = value.constructor?.name ?? "Object";
  if (parents.length > 8) return `[${kind}]`;

  const show = (inner) => inspect(inner, [...parents, value]);
  const wrap = (open, items, close) => {
    const label = kind === "Object" || kind === "Array" ? "" : `${kind} `;
    return label + (items.length > 0 ? `${open} ${items.join(", ")} ${close}` : open + close);
  };
  if (Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value)) {
    return wrap("[", Array.from(value, show), "]");
  }
  if (value instanceof Set) return wrap("{", Array.from(value, show), "}");
  if (value instanceof Map) {
    return wrap("{", Array.from(value, ([key, inner]) => `${show(key)} => ${show(inner)}`), "}");
  }
  const name = (key) => /^[a-z_$][\w$]*$/i.test(key) ? key : JSON.stringify(key);
  return wrap(
    "{",
    Object.entries(value).map(([key, inner]) => `${name(key)}: ${show(inner)}`),
    "}",
  );
});
