import { Buffer } from "node:buffer";
import { createServer } from "node:http";
import { join } from "node:path";
import { WebSocketServer } from "ws";
import { tempDir } from "../../support/process.ts";

export const TOKEN = "ddo_made_up_for_tests";

/**
 * Stands in for the Deno Sandbox service, with the messages of its client's `transport.js` and
 * `schema.js`. A "VM" is a folder and a real Deno process, so give it only the tests' own code.
 * `before(method)` may hold a request up, or throw to fail it.
 */
export async function startStandIn(before = () => {}) {
  const root = tempDir();
  const vms = [];
  const sockets = new WebSocketServer({ noServer: true });
  sockets.on("headers", (headers) => headers.push(`x-deno-sandbox-id: sbx_ord_${vms.length}`));
  const server = createServer().on("upgrade", async (request, socket, head) => {
    if (request.headers.authorization !== `Bearer ${TOKEN}`) {
      const body = JSON.stringify({ code: "INVALID_TOKEN", message: "Invalid token" });
      return socket.end(`HTTP/1.1 401 No\r\ncontent-length: ${body.length}\r\n\r\n${body}`);
    }
    await before("create");
    sockets.handleUpgrade(request, socket, head, (ws) => {
      const config = JSON.parse(Buffer.from(request.headers["x-deno-sandbox-config"], "base64"));
      vms.push(serveVm(ws, config, Deno.makeTempDirSync({ dir: root.path }), before));
    });
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    vms,
    async [Symbol.asyncDispose]() {
      for (const ws of sockets.clients) ws.terminate();
      server.close();
      await Promise.all(vms.map(({ child }) => child?.status));
      root[Symbol.dispose]();
    },
  };
}

function serveVm(ws, config, cwd, before) {
  const vm = { config, released: false };
  const methods = {
    mkdir: ({ path, options }) => Deno.mkdir(join(cwd, path), options),
    writeTextFile: ({ path, content }) => Deno.writeTextFile(join(cwd, path), content),
    readTextFile: ({ path }) => Deno.readTextFile(join(cwd, path)),
    spawn({ command, args, stdout, stderr }) {
      const program = { deno: Deno.execPath() }[command];
      vm.child = new Deno.Command(program, { args, cwd, stdout, stderr }).spawn();
      return { pid: vm.child.pid, stdoutStreamId: null, stderrStreamId: null };
    },
    processWait: async () => ({ ...await vm.child.status, oom: null }),
  };
  ws.on("close", () => vm.released = true).on("message", async (data) => {
    if (String(data) === "ping") return ws.send("pong");
    const { id, method, params } = JSON.parse(data);
    const reply = (body) => ws.send(JSON.stringify({ jsonrpc: "2.0", id, ...body }));
    try {
      await before(method);
      reply({ result: { ok: await methods[method](params) ?? null } });
    } catch ({ message }) {
      reply({ error: { code: -32603, message } });
    }
  });
  return vm;
}
