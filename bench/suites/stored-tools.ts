import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { openClient } from "../../test/support/clients.ts";
import { run as runProcess, startHttp } from "../../test/support/process.ts";
import { until } from "../../test/support/wait.ts";

const ROWS = 1000;
const main = fileURLToPath(
  new URL("../../test/addons/stored-tools/stored-server.ts", import.meta.url),
);

/** From the start of `tools add` in one process to the notice from a server in another. */
export async function run(): Promise<
  { name: string; value: number; unit: string; target?: string }[]
> {
  await using server = await startHttp({ main });
  await using mcp = await openClient({ era: "2026", url: server.url });
  await mcp.client.listen({ toolsListChanged: true });

  async function add(names: string[]): Promise<number> {
    const row = { description: "Says hi.", access: "open", kind: "function", function: "say" };
    const file = `${server.dir}/rows.json`;
    Deno.writeTextFileSync(
      file,
      JSON.stringify(names.map((name) => ({ ...row, name, config: "hi" }))),
    );
    mcp.notices.length = 0;
    const started = performance.now();
    assert.equal(
      (await runProcess({ main, dir: server.dir, args: ["tools", "add", file] })).code,
      0,
    );
    await until(() => mcp.notices.some(({ method }) => method.endsWith("tools/list_changed")));
    const ms = performance.now() - started;
    assert.equal((await mcp.call(names.at(-1))).text, "hi");
    return ms;
  }

  await add(Array.from({ length: ROWS }, (_, i) => `tool-${i}`));
  const value = await add(["one-more"]);
  const name = `stored tools: a new row beside ${ROWS} reaches another instance`;
  return [{ name, value, unit: "ms", target: "at most 5000" }];
}
