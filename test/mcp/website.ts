/** A site on loopback. `hold()` delays its replies until the function that it returns is called. */
export function startWebsite() {
  let [visits, gate] = [0, undefined];
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const { pathname, searchParams } = new URL(request.url);
    await gate;
    const to = { "/old": "/docs", "/docs": "/docs/start", "/loop": "/loop" }[pathname];
    if (to) {
      return new Response(null, { status: to === "/docs" ? 301 : 302, headers: { location: to } });
    }
    return new Response("Hello", {
      status: pathname === "/docs/start" ? 200 : 404,
      headers: {
        "cache-control": "public, max-age=600",
        "content-type": "text/html; charset=utf-8",
        etag: `"visit-${++visits}"`,
        server: searchParams.get("server") ?? "deno",
        "set-cookie": "session=private",
      },
    });
  });
  return {
    url: `http://127.0.0.1:${server.addr.port}`,
    hold() {
      const { promise, resolve } = Promise.withResolvers();
      gate = promise;
      return resolve;
    },
    close: () => server.shutdown(),
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
}
