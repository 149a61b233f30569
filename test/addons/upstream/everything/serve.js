// The protocol's reference server, on loopback only. It has a config and a lock file of its own,
// so that installing this project's packages does not download it.
import { createServer } from "everything/server/index.js";
import { WebStandardStreamableHTTPServerTransport as Transport } from "sdk/server/webStandardStreamableHttp.js";

const sessions = new Map();

const { addr } = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
  let transport = sessions.get(request.headers.get("mcp-session-id"));
  if (!transport) {
    transport = new Transport({
      sessionIdGenerator: () => crypto.randomUUID(),
      onsessioninitialized: (id) => sessions.set(id, transport),
    });
    await createServer().server.connect(transport);
  }
  return await transport.handleRequest(request);
});
console.log(`http://127.0.0.1:${addr.port}/mcp`);
