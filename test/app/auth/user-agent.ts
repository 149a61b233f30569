/** A browser with no window: it keeps cookies and follows redirects, up to one that `stopAt`s. */
export function userAgent(login) {
  const cookies = new Map();
  return {
    cookies,
    async visit(url, { stopAt, ...init } = {}) {
      for (url = new URL(url); !stopAt || !url.href.startsWith(stopAt);) {
        if (url.pathname.startsWith("/interaction/")) {
          init = { method: "POST", body: new URLSearchParams({ login }) };
        }
        const cookie = [...cookies].map((pair) => pair.join("=")).join("; ");
        const headers = { cookie, ...init.method && { origin: url.origin }, ...init.headers };
        const response = await fetch(url, { ...init, headers, redirect: "manual" });
        for (const line of response.headers.getSetCookie()) {
          cookies.set(...line.match(/^(.*?)=([^;]*)/).slice(1));
        }
        const [text, location] = [await response.text(), response.headers.get("location")];
        if (!location) return { url, status: response.status, text };
        [url, init] = [new URL(location, url), {}];
      }
      return { url };
    },
  };
}
