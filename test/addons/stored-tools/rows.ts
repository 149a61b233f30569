import { storedTools } from "../../../src/addons/stored-tools/mod.ts";
import { connect } from "../../../src/kit/testing.ts";
import { tempDir } from "../../support/process.ts";

export const row = (name, more) => ({ name, description: name, access: "open", ...more });

export const input = (properties, required = []) => ({ type: "object", properties, required });

/** A server with stored tools, in this process. `add` runs the command, and waits for its effect. */
export async function openStored(options, connectOptions, others = []) {
  const stored = storedTools(options);
  let ctx;
  let heard;
  async function start(given) {
    await stored.start(ctx = given);
    ctx.onAnnounce(() => heard?.resolve());
  }
  const mcp = await connect([...others, { ...stored, start }], connectOptions);
  async function add(...rows) {
    using dir = tempDir();
    Deno.writeTextFileSync(`${dir.path}/rows.json`, JSON.stringify(rows));
    heard = Promise.withResolvers();
    // The command's own process serves nobody, so here it must not replace what is served.
    await stored.commands.tools.run(["add", `${dir.path}/rows.json`], { ...ctx, provide() {} });
    await heard.promise;
  }
  const names = async () => (await mcp.client.listTools()).tools.map(({ name }) => name);
  return { ...mcp, add, names, rows: ctx.store };
}
