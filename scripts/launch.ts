// Runs main.ts with the permissions of deno.json plus the folder settings. Flags before a lone
// "main.ts" are Deno's. A host's configuration (`deno task connect`) does without this step.
import { deno, handOver } from "./project.ts";

const at = Deno.args.indexOf("main.ts");
const denoFlags = Deno.args.slice(0, at);
// `deno task start -- --port 1` passes the "--" on.
const args = Deno.args.slice(at + 1).filter((arg) => arg !== "--");

// Reading is all that is granted beyond the set: MCP_ENV_FILE may name a file anywhere.
const query = ["run", "-q", "-P=server", "--allow-read", "main.ts", "permissions"];
const granted = await deno(...query, ...args.filter((arg) => arg !== "--help" && arg !== "-h"));
await handOver(
  "run",
  "-q",
  ...granted.split("\n").filter(Boolean),
  ...denoFlags,
  "main.ts",
  ...args,
);
