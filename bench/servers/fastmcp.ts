import { FastMCP } from "fastmcp";
import { z } from "zod";
import { confirmation, greet, port, token, tools } from "./workload.ts";

const server = new FastMCP({
  name: "bench",
  version: "1.0.0",
  authenticate: token
    ? ({ headers }) =>
      headers.authorization === `Bearer ${token}`
        ? Promise.resolve({})
        : Promise.reject(new Error("No"))
    : undefined,
});
for (const { name, description, input, output, run, reports, asks } of tools) {
  server.addTool({
    name,
    description,
    parameters: input,
    outputSchema: output,
    async execute(args, ctx) {
      if (asks) {
        await ctx.elicit({
          message: "Add them?",
          requestedSchema: Object(z.toJSONSchema(confirmation)),
        });
      }
      if (reports) await ctx.reportProgress({ progress: 1, total: 2 });
      return await run(args) as string; // With an output schema, it takes objects too.
    },
  });
}
const nameArgument = [{ name: "name", required: true }];
server.addResourceTemplate({
  name: "greeting",
  uriTemplate: "greetings://{name}",
  arguments: nameArgument,
  load: ({ name }) => Promise.resolve({ text: greet(name) }),
});
server.addPrompt({
  name: "greet",
  arguments: nameArgument,
  load: ({ name }) => Promise.resolve(greet(name)),
});

await server.start(
  port
    ? { transportType: "httpStream", httpStream: { host: "127.0.0.1", port } }
    : { transportType: "stdio" },
);
