// Runs main.ts with the permissions of deno.json plus the folder settings. Flags before a lone
// "main.ts" are Deno's. A host's configuration (`deno task connect`) does without this step.
import { askServer, handOver } from "./project.ts";

const at = Deno.args.indexOf("main.ts");
const denoFlags = Deno.args.slice(0, at);
// `deno task start -- --port 1` passes the "--" on.
const args = Deno.args.slice(at + 1).filter((arg) => arg !== "--");

const withoutHelp = args.filter((arg) => arg !== "--help" && arg !== "-h");
const granted = (await askServer("permissions", ...withoutHelp)).split("\n").filter(Boolean);
await handOver("run", "-q", ...granted, ...denoFlags, "main.ts", ...args);
