// Opens the official Inspector on this server. Its own flags pass through: --cli --method tools/list
import { join } from "node:path";
import { deno, handOver } from "./project.ts";

const INSPECTOR = "npm:@modelcontextprotocol/inspector@2.19.0";

const folder = Deno.makeTempDirSync({ prefix: "inspect-" });
addEventListener("unload", () => Deno.removeSync(folder, { recursive: true }));

const query = ["run", "-q", "-P=server", "--allow-read", "main.ts", "connect", "claude-code"];
const config = await deno(...query, "--quiet");
const path = join(folder, "mcp.json");
Deno.writeTextFileSync(path, config);
// A stdio server has no sign-in to remember, so the Inspector need not ask for the keychain.
Deno.env.set("MCP_INSPECTOR_SECRET_STORE", "memory");
// It is no dependency of the server, so it stays out of deno.lock.
await handOver("run", "-qA", "--no-config", INSPECTOR, ...Deno.args, "--config", path);
