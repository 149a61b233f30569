import type { Tool } from "@modelcontextprotocol/client";
import { type Access, isSecretName, type Setting, SetupError } from "../../kit/mod.ts";

/** Text, or the setting that holds it. */
type Text = string | Setting<string | undefined>;
type UseSetting = <T>(setting: Setting<T>) => T;

export interface UpstreamOptions {
  /** The upstream's Streamable HTTP endpoint. If it is a setting with no value, nothing is mounted. */
  url: Text | URL;
  /** Who may use what is mounted. */
  access: Access;
  /** With "wiki", `search` becomes `wiki_search`, and `page://a` becomes `wiki+page://a`. */
  prefix?: string;
  /** Names the upstream in errors and in the log. It defaults to the prefix, then to the host. */
  name?: string;
  /** This server's own bearer token for the upstream. A caller's token is never sent. */
  token?: Text;
  headers?: Record<string, Text>;
  /** Whether to mount tools. A function decides for each, and may give it an `access` of its own. */
  tools?: boolean | ((tool: Tool) => boolean | Access);
  resources?: boolean;
  prompts?: boolean;
  /** Replaces the server's deadline for calls to this upstream. */
  timeoutMs?: number;
  /** How often the lists are read when the upstream announces no change. 30 s by default. */
  refreshMs?: number;
  /** The most entries to take from each list. 10,000 by default. */
  maxItems?: number;
}

export function checkOptions(options: UpstreamOptions): void {
  const { url, access, prefix } = options;
  if (!isSetting(url)) parseUrl(url, "An upstream");
  const label = `The upstream "${nameOf(options)}"`;
  if (access !== "open" && !(Array.isArray(access) && access.length > 0)) {
    throw new SetupError(`${label} needs access: "open" for every caller, or a list of scopes.`);
  }
  if (prefix && !/^[a-z][\w-]{0,31}$/i.test(prefix)) {
    throw new SetupError(`${label} needs a prefix of a letter, then up to 31 of a-z, 0-9, - or _.`);
  }
  for (const name of ["timeoutMs", "refreshMs", "maxItems"] as const) {
    const value = options[name] ?? 1;
    if (value >= 1 && value < 2 ** 31) continue;
    throw new SetupError(`${label} needs a ${name} from 1 to ${2 ** 31 - 1}.`);
  }
}

/** A URL's path and query may hold a key, so they are no part of this. */
export function nameOf({ name, prefix, url }: UpstreamOptions): string {
  return name || prefix || (isSetting(url) ? url.env : new URL(url).host);
}

export function isOn({ url }: UpstreamOptions, use: UseSetting): boolean {
  return !isSetting(url) || Boolean(use(url));
}

export interface Target {
  url: URL;
  headers: Headers;
  /** The credentials among the headers. */
  secrets: string[];
}

/** Where requests go and what they carry, with the settings read. */
export function targetOf(options: UpstreamOptions, use: UseSetting): Target {
  const read = (text?: Text | URL): string | undefined =>
    isSetting(text) ? use(text) : text?.toString();
  const label = `The upstream "${nameOf(options)}"`;
  const token = read(options.token);
  const given = { ...options.headers, ...token && { authorization: `Bearer ${token}` } };
  const headers = new Headers();
  const secrets: string[] = [];
  for (const [name, text] of Object.entries(given)) {
    const value = read(text);
    const secret = value?.trim().replace(/^(Basic|Bearer) /i, "") ?? "";
    // A short value would be found in any text.
    if (secret.length >= 8 && (Object(text).secret || isSecretName(name))) {
      secrets.push(secret);
    }
    try {
      if (value) headers.set(name, value);
    } catch {
      // The error would quote the value.
      throw new SetupError(`${label} has a header, "${name}", that HTTP does not allow.`);
    }
  }
  return { url: parseUrl(read(options.url), label), headers, secrets };
}

function parseUrl(text: string | URL | undefined, label: string): URL {
  const url = URL.parse(text ?? "");
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  throw new SetupError(
    `${label} needs a url such as https://example.com/mcp. Credentials go in token or headers.`,
  );
}

function isSetting(value?: Text | URL): value is Setting<string | undefined> {
  return Object(value).kind === "setting";
}
