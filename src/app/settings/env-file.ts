// A named import would keep a Deno that lacks `parseEnv`, such as Deploy's, from starting at all.
import util from "node:util";
import { SetupError } from "../../kit/errors.ts";
import { requirePermissions } from "../permissions.ts";
import { statOf } from "../project.ts";

/** One statement: a line, or more if its value is in quotes. */
const STATEMENT = /^[^\n=#]*=[ \t]*(["'`])(?:(?!\1)[^])*\1.*|^.+/gm;

/** What `parseEnv` would pass over or misread in silence. */
const MISTAKES: [RegExp, string][] = [
  [/^(?!(export\s+)?[\w.-]+\s*=)/, "expected NAME=value"],
  [/^[^=]*=\s*[“”‘’]/, "the quotes must be straight ones"],
  [/^[^=]*=\s*(["'`])(?!(?:(?!\1)[^])*\1\s*(#.*)?$)/, "the value must end at its closing quote"],
  [
    /^[^=]*=\s*"([a-z]:|\.{1,2}|\\)(\\[^"]*)?\\n/i,
    "\\n is a new line here; put a path in single quotes",
  ],
  [
    /^[^=]*=(?!\s*["'`])(?:[^#]*[^\s#])?#/,
    "# starts a comment; put a value that has one in quotes",
  ],
];

/** The variables in an `.env` file. Deno's `--env-file` would mangle a byte order mark and `$`. */
export function readEnvFile(path: string, mustExist: boolean): Map<string, string> {
  requirePermissions([{ name: "read", path }]);
  if (!statOf(path)?.isFile) {
    if (mustExist) throw new SetupError(`MCP_ENV_FILE names ${path}, which is not a file.`);
    return new Map();
  }
  const text = new TextDecoder().decode(Deno.readFileSync(path)).replace(/\r\n?/g, "\n");
  if (text.includes("\0")) throw new SetupError(`${path} is not UTF-8. Save it as UTF-8.`);
  const variables = new Map<string, string>();
  for (const { 0: whole, index } of text.matchAll(STATEMENT)) {
    const statement = whole.trim();
    if (statement === "" || statement.startsWith("#")) continue;
    const problem = statement.includes("\ufffd")
      ? "this is not UTF-8. Save the file as UTF-8"
      : MISTAKES.find(([pattern]) => pattern.test(statement))?.[1];
    // The line is not quoted, as it may hold a secret.
    if (problem) {
      throw new SetupError(`${path}, line ${text.slice(0, index).split("\n").length}: ${problem}.`);
    }
    if (!util.parseEnv) {
      throw new SetupError(`Reading ${path} needs Deno 2.7. Upgrade, or set real variables.`);
    }
    for (const [name, value] of Object.entries(util.parseEnv(statement))) {
      variables.set(name.toUpperCase(), value!);
    }
  }
  return variables;
}
