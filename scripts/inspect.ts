// Opens the official Inspector on this server. Its own flags pass through: --cli --method tools/list
import { join } from "node:path";
import { askServer, handOver, tempFolder } from "./project.ts";

const INSPECTOR = "npm:@modelcontextprotocol/inspector@2.19.0";

const path = join(tempFolder("inspect-"), "mcp.json");
Deno.writeTextFileSync(path, await askServer("connect", "claude-code", "--quiet"));
// A stdio server has no sign-in to remember, so the Inspector need not ask for the keychain.
Deno.env.set("MCP_INSPECTOR_SECRET_STORE", "memory");
// It is no dependency of the server, so it stays out of deno.lock.
await handOver("run", "-qA", "--no-config", INSPECTOR, ...Deno.args, "--config", path);
