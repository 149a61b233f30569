/** Serves a small MCP Apps host, in which to try the pages of a server that is running. */
import { parseArgs } from "node:util";
import { guard } from "../src/app/http/guard.ts";
import { bundlePage } from "./bundle-page.ts";
import { fail } from "./project.ts";

const { values: { url, port } } = parseArgs({
  options: {
    url: { type: "string", default: "http://localhost:3001/mcp" },
    port: { type: "string", default: "3002" },
  },
});
if (!/^https?:\/\//.test(url)) fail("--url needs an address such as http://localhost:3001/mcp");
const html = await bundlePage("mcp-ui/_preview/host.html");

// The browser calls this port, so that the server need not allow another origin.
async function forward(request: Request): Promise<Response> {
  const headers = new Headers(request.headers);
  for (const name of ["host", "origin", "cookie"]) headers.delete(name);
  try {
    const reply = await fetch(url, { method: request.method, headers, body: request.body });
    return new Response(reply.body, reply);
  } catch {
    return new Response(`Nothing answers at ${url}. Run: deno task dev`, { status: 502 });
  }
}

function showPage(): Response {
  const headers = { "content-type": "text/html", "x-frame-options": "DENY" };
  return new Response(html, { headers });
}

Deno.serve(
  {
    hostname: "127.0.0.1",
    port: Number(port),
    onListen: ({ port }) => console.log(`Previewing ${url} at http://127.0.0.1:${port}/`),
  },
  guard({ hosts: [], origins: [], loopback: true, headers: [] }, forward, showPage),
);
