// Hand-made HTTP requests, for what no well-behaved client would send or let a test see.

export const META_2026 = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientCapabilities": {},
};

export function post(url, body, headers = {}, init = {}) {
  return fetch(url, {
    method: "POST",
    headers: {
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
      ...headers,
    },
    body: typeof body === "string" ? body : JSON.stringify({ jsonrpc: "2.0", ...body }),
    ...init,
  });
}

/** Sends a 2026 request, with the envelope and the headers that it needs. */
export function post2026(url, method, params = {}, { capabilities = {}, headers, ...init } = {}) {
  const _meta = {
    ...META_2026,
    "io.modelcontextprotocol/clientCapabilities": capabilities,
    ...params._meta,
  };
  const name = params.name ?? params.uri ?? params.taskId;
  return post(url, { id: 1, method, params: { ...params, _meta } }, {
    "mcp-protocol-version": "2026-07-28",
    "mcp-method": method,
    ...name && { "mcp-name": name },
    ...headers,
  }, init);
}

/** Opens a 2025 session, and gives the headers for its requests. */
export async function openSession(
  url,
  { capabilities = {}, headers, version = "2025-11-25" } = {},
) {
  const params = {
    protocolVersion: version,
    capabilities,
    clientInfo: { name: "t", version: "0" },
  };
  const response = await post(url, { id: 0, method: "initialize", params }, headers);
  await response.body.cancel();
  return {
    ...headers,
    "mcp-session-id": response.headers.get("mcp-session-id"),
    "mcp-protocol-version": version,
  };
}

/** The events of a stream that carry a message, as `{ id, message }`. */
export async function* events(response) {
  let text = "";
  for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
    const blocks = (text + chunk).split("\n\n");
    text = blocks.pop();
    for (const block of blocks) {
      const data = block.match(/^data: (.+)$/m)?.[1];
      if (data) yield { id: block.match(/^id: (.+)$/m)?.[1], message: JSON.parse(data) };
    }
  }
}

/** The JSON-RPC response, whether it came as JSON or at the end of a stream. */
export async function replyOf(response) {
  response = await response;
  if (!response.headers.get("content-type")?.includes("event-stream")) return await response.json();
  return (await Array.fromAsync(events(response))).at(-1).message;
}
