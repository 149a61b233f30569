import { z } from "zod";
import { sandbox } from "../../../src/addons/sandbox/mod.ts";
import { tool } from "../../../src/kit/mod.ts";
import { connect } from "../../../src/kit/testing.ts";

/** A sandbox behind a tool. `run` gives the run's result; `call` gives the tool's. */
export async function openSandbox({ settings, functions, caller, shared, ...options } = {}) {
  // Generous, so that only a test which asks for the time limit meets it on a loaded machine.
  const box = shared ?? sandbox({ timeoutMs: 40_000, ...options });
  const mcp = await connect([tool({
    name: "run",
    description: "Runs code.",
    access: "open",
    input: z.looseObject({}),
    output: z.looseObject({}),
    run: (request, ctx) => box.run({ ...request, functions: functions?.(ctx) }, ctx),
  })], { settings, caller, answers: [true] });
  const call = (code, request, signal) =>
    mcp.client.callTool({ name: "run", arguments: { code, ...request } }, { signal });
  async function run(code, request) {
    const { structuredContent, content } = await call(code, request);
    if (!structuredContent) throw new Error(`${content[0].text} ${JSON.stringify(mcp.log)}`);
    return structuredContent;
  }
  return { ...mcp, call, run };
}
