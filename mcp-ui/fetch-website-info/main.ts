/// <reference lib="dom" />
import type { CallToolResult } from "@modelcontextprotocol/client";
import {
  App,
  applyDocumentTheme,
  applyHostStyleVariables,
  type McpUiHostContext,
} from "@modelcontextprotocol/ext-apps";
import type { WebsiteInfo } from "../../src/mcp/tools/fetch-website-info.ts";

const app = new App({ name: "fetch-website-info", version: "1.0.0" });
const find = (selector: string): HTMLElement => document.querySelector(selector)!;
let url: unknown;

// All text goes in through `textContent`, since the site chose much of it.
function showState(status: string, tone: "busy" | "good" | "warn" | "bad", error = ""): void {
  find("main").ariaBusy = String(tone === "busy");
  find("#again").toggleAttribute("disabled", tone === "busy" || url === undefined);
  Object.assign(find("#status"), { textContent: status, className: tone });
  Object.assign(find("#error"), { textContent: error, hidden: !error });
  find("#time").textContent = "";
}

function showRows(section: string, rows: [string | number, string][]): void {
  const cell = (tag: string, textContent: string | number): HTMLElement =>
    Object.assign(document.createElement(tag), { textContent });
  find(section).hidden = rows.length === 0;
  find(`${section} dl`).replaceChildren(
    ...rows.flatMap(([a, b]) => [cell("dt", a), cell("dd", b)]),
  );
}

function showError(message: string): void {
  showState("Failed", "bad", message);
  showRows("#redirects", []);
  showRows("#headers", []);
}

function showResult({ isError, content, structuredContent }: CallToolResult): void {
  if (isError || !structuredContent) {
    return showError(content.map((block) => block.type === "text" ? block.text : "").join("\n"));
  }
  // The server has checked it against the tool's `output`.
  const info = structuredContent as WebsiteInfo;
  const { status, statusText, redirects, headers, timeMs } = info;
  showState(`${status} ${statusText}`, status < 300 ? "good" : status < 400 ? "warn" : "bad");
  find("#url").textContent = info.url;
  find("#time").textContent = `${timeMs} ms`;
  const chain = redirects.length > 0 ? [...redirects, info] : [];
  showRows("#redirects", chain.map((hop) => [hop.status, hop.url]));
  showRows("#headers", Object.entries(headers));
}

function followHost({ theme, styles }: McpUiHostContext = {}): void {
  if (theme) applyDocumentTheme(theme);
  if (styles?.variables) applyHostStyleVariables(styles.variables);
}

find("#again").onclick = () => {
  showState("Checking…", "busy");
  app.callServerTool({ name: "fetch-website-info", arguments: { url } })
    .then(showResult, (error) => showError(error.message));
};

app.ontoolinput = (input) => {
  url = input.arguments?.url;
  if (typeof url === "string") find("#url").textContent = url;
};
app.ontoolresult = showResult;
app.ontoolcancelled = ({ reason }) => showError(reason ?? "The check was cancelled.");
app.onhostcontextchanged = followHost;
await app.connect();
followHost(app.getHostContext());
