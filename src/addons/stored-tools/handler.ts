import { type Context, type Setting, SetupError, ToolError } from "../../kit/mod.ts";
import { callJsonRpc, callRest, placeholdersOf, type Sender } from "./http.ts";
import type { Args, Sandbox, StoredToolsOptions, UpstreamLink } from "./options.ts";
import type { HttpRow, Row } from "./row.ts";

type Run = (args: Args, ctx: Context) => unknown;

/** What runs a row. Throws if the row names something that the server does not offer. */
export function handlerOf(
  row: Row,
  options: StoredToolsOptions,
  upstreams: Record<string, UpstreamLink>,
  serverId: Sender["serverId"],
): Run {
  switch (row.kind) {
    case "rest": {
      const secrets = prepareRequest(row, options);
      return (args, ctx) => callRest(row, args, { ctx, secrets: secrets(ctx), serverId });
    }
    case "jsonrpc": {
      const secrets = prepareRequest(row, options);
      for (const name of row.params ?? []) pick("input field", name, row.input.properties);
      return (args, ctx) => callJsonRpc(row, args, { ctx, secrets: secrets(ctx), serverId });
    }
    case "function": {
      const run = pick("function", row.function, options.functions);
      // A copy, so that no call can leave something in it for the next caller.
      return (args, ctx) => run(args, ctx, structuredClone(row.config));
    }
    case "mcp": {
      const link = pick("upstream", row.upstream, upstreams);
      return (args, ctx) => link.call(row.tool, args, ctx);
    }
    case "code": {
      const { sandbox } = options;
      if (!sandbox) throw new SetupError("A code row needs a sandbox. Pass one to storedTools().");
      return (args, ctx) => runCode(sandbox, row, args, ctx);
    }
  }
}

/** Checks what a request refers to, and returns the function that reads its secrets. */
function prepareRequest(
  row: HttpRow,
  options: StoredToolsOptions,
): (ctx: Context) => Sender["secrets"] {
  for (const name of placeholdersOf(row.url)) {
    if (row.input.required?.includes(name)) continue;
    throw new SetupError(`The url takes {${name}}, so input.required must list "${name}".`);
  }
  const offered = Object.fromEntries(options.secrets?.map((one) => [one.env, one]) ?? []);
  const named = [...Object.values(row.headers), ...Object.values(row.query)]
    .flatMap((value) => typeof value === "string" ? [] : pick("secret", value.secret, offered));
  return (ctx) => new Map(named.map((setting) => [setting.env, valueOf(setting, ctx)]));
}

function valueOf(secret: Setting<string | undefined>, ctx: Context): string {
  const value = ctx.use(secret);
  if (value) return value;
  throw new ToolError(`This tool cannot run until the server's ${secret.env} is set.`);
}

async function runCode(
  sandbox: Sandbox,
  { code, language, timeoutMs, output }: Row & { kind: "code" },
  input: Args,
  ctx: Context,
): Promise<unknown> {
  const ran = await sandbox.run({ code, language, timeoutMs, input }, ctx);
  if (ran.exitCode !== 0) throw new ToolError(`The tool's code failed. ${ran.stderr}`.trim());
  if (ran.value === undefined) return ran.stdout;
  // From a handler, a list of strings would be taken for several blocks of text.
  return output || typeof ran.value === "string" ? ran.value : JSON.stringify(ran.value);
}

function pick<T>(what: string, name: string, offered: Record<string, T> = {}): T {
  if (Object.hasOwn(offered, name)) return offered[name];
  const known = Object.keys(offered).join(", ") || "none";
  throw new SetupError(`There is no ${what} ${JSON.stringify(name)} (known: ${known}).`);
}
