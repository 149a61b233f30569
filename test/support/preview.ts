import { join } from "node:path";
import { ROOT, spawn } from "./process.ts";
import { until } from "./wait.ts";

/** Runs `deno task preview:mcp-ui` on a free port. It has the `url` of its page. */
export async function startPreview(serverUrl) {
  const main = join(ROOT, "scripts/preview-mcp-ui.ts");
  const preview = spawn({ main, args: ["--url", serverUrl, "--port", "0"] });
  const address = () => / at (\S+)\n/.exec(preview.stdout)?.[1];
  await until(() => address() || preview.code !== undefined, "the preview", 60_000);
  if (!address()) throw new Error(`The preview did not start:\n${preview.stderr}`);
  return Object.assign(preview, { url: address() });
}
