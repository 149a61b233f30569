import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { ErrorCode, RpcError, SetupError } from "../errors.ts";
import { type JsonObject, preview } from "../json.ts";
import { PROJECT_URL } from "../project-url.ts";
import type { FeatureOptions } from "./handler.ts";
import { type Resource, resource } from "./resource.ts";

export const APP_MIME_TYPE = "text/html;profile=mcp-app";

export interface UiOptions {
  /** The name of a folder in `mcp-ui/`. A tool that a page only calls needs none. */
  page?: string;
  /** Who is offered the tool. Both are, unless this is given. It is no substitute for `access`. */
  visibility?: readonly ("model" | "app")[];
  /** The origins that the page may reach. It may reach none, unless this is given. */
  csp?: Partial<Record<`${"connect" | "resource" | "frame" | "baseUri"}Domains`, string[]>>;
  permissions?: readonly ("camera" | "microphone" | "geolocation" | "clipboardWrite")[];
  /** Whether the host should draw a frame around the page. */
  prefersBorder?: boolean;
}

type WithUi = FeatureOptions & { ui?: string | UiOptions };

function uiOf({ ui = {} }: WithUi): UiOptions {
  return typeof ui === "string" ? { page: ui } : ui;
}

// One URI for each tool, so that a page which two tools share has the access of each.
function uriOf(tool: WithUi): string | undefined {
  const { page } = uiOf(tool);
  return page && `ui://${tool.name}/${page}.html`;
}

/** A tool's `_meta`, with what tells a host about its page. */
export function metaWithUi(tool: WithUi, label: string): JsonObject | undefined {
  if (tool.ui === undefined) return tool.meta;
  const { page, visibility } = uiOf(tool);
  if (page !== undefined && !/^[\w-]+$/.test(page)) {
    throw new SetupError(
      `The ${label} needs the name of a folder in mcp-ui/ as its page, not ${preview(page)}.`,
    );
  }
  const resourceUri = uriOf(tool);
  // Older hosts read the flat key.
  return { ...tool.meta, ui: { resourceUri, visibility }, "ui/resourceUri": resourceUri };
}

export function isForAppsOnly(feature: WithUi): boolean {
  return uiOf(feature).visibility?.includes("model") === false;
}

/** The resource that serves a tool's page, if it has one. */
export function pageOf(tool: WithUi, staticDir?: string): Resource[] {
  const uri = uriOf(tool);
  if (!uri) return [];
  const { page, csp, permissions, prefersBorder } = uiOf(tool);
  const ui = {
    csp: { connectDomains: [], resourceDomains: [], ...csp },
    permissions: permissions && Object.fromEntries(permissions.map((name) => [name, {}])),
    prefersBorder,
  };
  return [resource({
    uri,
    name: `${tool.name}-page`,
    description: `The page on which a host shows the result of ${tool.name}.`,
    access: tool.access,
    listed: tool.listed,
    mimeType: APP_MIME_TYPE,
    meta: { ui },
    read: () => readPage(`${page}.html`, staticDir),
  })];
}

// Read each time, so that a page which is built again shows with no restart.
async function readPage(
  file: string,
  staticDir = fileURLToPath(new URL("static", PROJECT_URL)),
): Promise<string> {
  try {
    return await Deno.readTextFile(join(staticDir, "mcp-ui", file));
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
    const message =
      `There is no static/mcp-ui/${file}. Check the name, and run: deno task build:mcp-ui`;
    throw new RpcError(ErrorCode.internal, message);
  }
}
