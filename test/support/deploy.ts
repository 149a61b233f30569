// A stand-in for Deno Deploy: instances with its variables, behind a proxy that takes them in turn.
import { createServer, request } from "node:http";
import { pipeline } from "node:stream";
import { spawn } from "./process.ts";
import { until } from "./wait.ts";

export const HOST = "notes.acme.deno.net";

export const DEPLOY_ENV = {
  DENO_DEPLOY: "true",
  DENO_DEPLOY_APP_SLUG: "notes",
  DENO_DEPLOY_ORG_SLUG: "acme",
  DENO_DEPLOY_BUILD_ID: "abc123",
  DENO_TIMELINE: "production",
  DENO_SERVE_ADDRESS: "tcp:127.0.0.1:0",
  MCP_KV_PATH: "",
};

export async function startDeployment(options) {
  const instances = [];
  const add = async () => {
    const instance = spawn({ ...options, env: { ...DEPLOY_ENV, ...options.env } });
    const listening = () => instance.log.find(({ message }) => message === "Listening");
    await until(() => listening() || instance.code !== undefined, "an instance", 60_000);
    if (!listening()) throw new Error(`The instance did not start:\n${instance.stderr}`);
    instances.push(Object.assign(instance, { port: new URL(listening().url).port }));
  };
  let turn = 0;
  const proxy = createServer((incoming, outgoing) => {
    const { method, url: path } = incoming;
    const { port } = instances[turn++ % instances.length];
    const headers = { ...incoming.headers, host: HOST };
    const onward = request({ host: "127.0.0.1", port, method, path, headers, agent: false });
    onward.on("response", (reply) => {
      outgoing.writeHead(reply.statusCode, reply.headers).flushHeaders();
      pipeline(reply, outgoing, () => {});
    });
    onward.on("error", () => outgoing.destroy());
    outgoing.on("close", () => onward.destroy());
    incoming.pipe(onward);
  });
  await add();
  await add();
  await new Promise((resolve) => proxy.listen(0, "127.0.0.1", resolve));
  return {
    instances,
    url: `http://127.0.0.1:${proxy.address().port}/mcp`,
    /** Evicts the oldest instance as the platform does, and gives its exit code. */
    async replace() {
      await add();
      const old = instances.shift();
      const timer = setTimeout(() => old.stop("SIGKILL"), 5000);
      return await old.stop("SIGINT").finally(() => clearTimeout(timer));
    },
    async [Symbol.asyncDispose]() {
      proxy.closeAllConnections();
      await new Promise((resolve) => proxy.close(resolve));
      await Promise.all(instances.map((instance) => instance.stop()));
    },
  };
}
