import { parseArgs } from "node:util";
import { messageOf, SetupError } from "../../kit/errors.ts";
import { isScope } from "../../kit/features/access.ts";
import { preview } from "../../kit/json.ts";
import { type Holder, Tokens } from "../auth/tokens.ts";
import type { Shell } from "../shell.ts";

const USAGE = "Use: token add NAME [--scope S]... [--expires 90d] | token list | " +
  "token rotate NAME [--overlap 1h] [--scope S]... [--expires 90d] | token revoke NAME";
const OPTIONS_OF = new Map([
  ["add", ["scope", "expires"]],
  ["rotate", ["scope", "expires", "overlap"]],
  ["revoke", []],
  ["list", []],
]);
const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** A new token is all that goes to standard output, so that a script can capture it. */
export async function run(args: string[], shell: Shell): Promise<string | void> {
  const { action, name, scope, expires, overlap } = parse(args);
  const lifeMs = expires === "never" ? Infinity : msIn("--expires", expires);
  const terms = { scopes: scope && scopesIn(scope), expiresAt: lifeMs && Date.now() + lifeMs };
  const overlapMs = overlap && /^0[smhd]?$/.test(overlap) ? 0 : msIn("--overlap", overlap);
  const tokens = new Tokens((await shell.open()).store);
  if (action === "list") return table(await tokens.list());
  if (action === "revoke") return await tokens.revoke(name);
  if (action === "rotate") return await tokens.rotate(name, terms, overlapMs);
  const token = await tokens.add(name, terms);
  if (!scope) console.error(`With no --scope, ${name} can use only the features that are open.`);
  return token;
}

interface Arguments {
  action: string;
  name: string;
  scope?: string[];
  expires?: string;
  overlap?: string;
}

function parse(args: string[]): Arguments {
  const text = { type: "string" } as const;
  const options = { scope: { ...text, multiple: true }, expires: text, overlap: text } as const;
  let parsed;
  try {
    // `deno task token -- add` passes the "--" on.
    const own = args.filter((arg) => arg !== "--");
    parsed = parseArgs({ args: own, options, allowPositionals: true });
  } catch (error) {
    throw new SetupError(`${messageOf(error).split(/\.\s/)[0]}. ${USAGE}`);
  }
  const { values, positionals: [action, ...names] } = parsed;
  const allowed = OPTIONS_OF.get(action);
  if (!allowed || names.length !== (action === "list" ? 0 : 1)) throw new SetupError(USAGE);
  const stray = Object.keys(values).find((option) => !allowed.includes(option));
  if (stray) throw new SetupError(`token ${action} takes no --${stray}. ${USAGE}`);
  const [name = ""] = names;
  if (action !== "list" && !/^\w[\w.@+-]{0,63}$/.test(name)) {
    throw new SetupError(`A name is up to 64 letters, digits and _.@+-; got ${preview(name)}.`);
  }
  return { action, name, ...values };
}

function scopesIn(texts: string[]): string[] {
  const scopes = texts.flatMap((text) => text.trim().split(/\s*,\s*|\s+/));
  const wrong = scopes.find((scope) => !isScope(scope));
  if (wrong === undefined) return [...new Set(scopes)].sort();
  throw new SetupError(`${preview(wrong)} is not a scope. One looks like notes:write.`);
}

function msIn(option: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const [, count, unit] = text.match(/^([1-9]\d{0,5})([smhd])$/) ?? [];
  if (count) return Number(count) * UNIT_MS[unit];
  throw new SetupError(
    `${option} takes a time such as 30s, 15m, 12h or 90d; got ${preview(text)}.`,
  );
}

function table(holders: Holder[]): string {
  const time = (at: number): string =>
    at === Infinity ? "never" : new Date(at).toISOString().replace(/\.\d+/, "");
  const rows = [
    ["NAME", "STATE", "ISSUED", "EXPIRES", "SCOPES"],
    ...holders.map(({ name, revoked, issuedAt, expiresAt, scopes }) => {
      const state = revoked ? "revoked" : expiresAt <= Date.now() ? "expired" : "active";
      return [name, state, time(issuedAt), time(expiresAt), scopes.join(" ")];
    }),
  ];
  const widths = rows[0].map((_, i) =>
    rows.reduce((most, row) => Math.max(most, row[i].length), 0)
  );
  return rows.map((row) => row.map((cell, i) => cell.padEnd(widths[i])).join("  ").trimEnd())
    .join("\n");
}
