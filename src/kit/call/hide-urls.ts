import type { Span, Tracer } from "@opentelemetry/api";

const AFTER_HOST = /(https?:\/\/)(?:[^\s/?#]*@)?([^\s/?#]*)\S*/g;

/**
 * Deno makes a span for every HTTP request, with the whole URL, where tools put arguments and keys.
 * It has no setting for that, so this cuts each URL to its origin on the way into any span.
 */
export function hideUrls(tracer: Tracer): void {
  // A span that is never ended is never sent.
  const spans: Span = Object.getPrototypeOf(tracer.startSpan(""));
  const { setAttribute, setStatus } = spans;
  spans.setAttribute = function (key, value): Span {
    if (key === "url.path" || key === "url.query") return this;
    return setAttribute.call(this, key, typeof value === "string" ? cut(value) : value);
  };
  spans.setStatus = function ({ code, message }): Span {
    return setStatus.call(this, { code, message: message && cut(message) });
  };
}

function cut(text: string): string {
  return text.replace(AFTER_HOST, "$1$2");
}
