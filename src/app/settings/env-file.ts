import { parseEnv } from "node:util";
import { SetupError } from "../../kit/errors.ts";
import { requirePermissions } from "../permissions.ts";
import { statOf } from "../project.ts";

/** The variables in an `.env` file. Deno's `--env-file` would mangle a byte order mark and `$`. */
export function readEnvFile(path: string, mustExist: boolean): Map<string, string> {
  requirePermissions([{ name: "read", path }]);
  if (!statOf(path)?.isFile) {
    if (mustExist) throw new SetupError(`MCP_ENV_FILE names ${path}, which is not a file.`);
    return new Map();
  }
  const text = new TextDecoder().decode(Deno.readFileSync(path));
  if (text.includes("\0")) throw new SetupError(`${path} is not UTF-8. Save it as UTF-8.`);
  return new Map(
    Object.entries(parseEnv(text)).map(([name, value]) => [name.toUpperCase(), value!]),
  );
}
