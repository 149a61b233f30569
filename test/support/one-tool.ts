import { tool } from "../../src/kit/mod.ts";
import { connect } from "../../src/kit/testing.ts";

/** A tool named "it", which returns its arguments unless `options` has another `run`. */
export function oneTool(options) {
  return tool({ name: "it", description: "It", access: "open", run: (args) => args, ...options });
}

/** Connects to `oneTool`. The client has seen the list, so it checks results against it. */
export async function connectTool(options, connectOptions) {
  const mcp = await connect([oneTool(options)], connectOptions);
  await mcp.client.listTools();
  return mcp;
}
