/// <reference lib="dom" />
import { Client, StreamableHTTPClientTransport, type Tool } from "@modelcontextprotocol/client";
import {
  AppBridge,
  buildAllowAttribute,
  getToolUiResourceUri,
  type McpUiResourceCsp,
  type McpUiResourceMeta,
  type McpUiTheme,
  PostMessageTransport,
  RESOURCE_MIME_TYPE,
} from "@modelcontextprotocol/ext-apps/app-bridge";

const INFO = { name: "preview", version: "1.0.0" };
const form = document.forms[0];
const find = (selector: string): HTMLElement => document.querySelector(selector)!;
const theme = (): McpUiTheme => form.theme.value;
let client: Client | undefined;
let bridge: AppBridge | undefined;
let tools: Tool[] = [];

async function connect(): Promise<void> {
  await client?.close();
  const extensions = { "io.modelcontextprotocol/ui": { mimeTypes: [RESOURCE_MIME_TYPE] } };
  client = new Client(INFO, { capabilities: { extensions } });
  const token = form.token.value.trim();
  const requestInit = token ? { headers: { authorization: `Bearer ${token}` } } : {};
  const url = new URL("/mcp", location.href);
  await client.connect(new StreamableHTTPClientTransport(url, { requestInit }));
  tools = (await client.listTools()).tools.filter(getToolUiResourceUri);
  form.tool.replaceChildren(...tools.map(({ name }) => new Option(name)));
  if (tools.length === 0) throw new Error("No tool of this server has a page.");
  suggestArguments();
}

function suggestArguments(): void {
  const { required = [] } = tools[form.tool.selectedIndex].inputSchema;
  form.args.value = JSON.stringify(Object.fromEntries(required.map((name) => [name, ""])));
}

/** Does as a host does: loads the page, calls the tool, and hands the page the result. */
async function call(): Promise<void> {
  const tool = tools[form.tool.selectedIndex];
  const input = { arguments: JSON.parse(form.args.value) };
  const uri = getToolUiResourceUri(tool)!;
  const [page] = (await client!.readResource({ uri }, { cacheMode: "bypass" })).contents;
  const { csp, permissions }: McpUiResourceMeta = Object(page._meta?.ui);
  const frame = document.createElement("iframe");
  frame.sandbox.add("allow-scripts", "allow-forms");
  frame.allow = buildAllowAttribute(permissions);
  find("main").replaceChildren(frame);

  await bridge?.close();
  const abilities = { serverTools: {}, serverResources: {} };
  const app = bridge = new AppBridge(client!, INFO, abilities, { hostContext: { theme: theme() } });
  app.onsizechange = ({ height }) => frame.height = String(height);
  const ready = new Promise((resolve) => app.oninitialized = resolve);
  await app.connect(new PostMessageTransport(frame.contentWindow!, frame.contentWindow!));
  frame.srcdoc = `<!DOCTYPE html>${policyTag(csp)}${"text" in page ? page.text : atob(page.blob)}`;
  await ready;
  await app.sendToolInput(input);
  const result = await client!.callTool({ name: tool.name, ...input });
  find("pre").textContent = result.content.map((block) => Object(block).text).join("\n");
  await app.sendToolResult(result);
}

/** What a host enforces, so that an origin missing from `csp` fails here too. */
function policyTag(csp: McpUiResourceCsp = {}): string {
  const list = (origins?: string[]): string => origins?.join(" ") || "'none'";
  const files = csp.resourceDomains?.join(" ") ?? "";
  const content = [
    `default-src data: ${files}`,
    `script-src 'unsafe-inline' ${files}`,
    `style-src 'unsafe-inline' ${files}`,
    `connect-src ${list(csp.connectDomains)}`,
    `frame-src ${list(csp.frameDomains)}`,
    `base-uri ${list(csp.baseUriDomains)}`,
    "object-src 'none'",
  ].join("; ");
  const httpEquiv = "Content-Security-Policy";
  return Object.assign(document.createElement("meta"), { httpEquiv, content }).outerHTML;
}

function attempt(act: () => Promise<void>): void {
  find("[role=alert]").textContent = "";
  act().catch((error) => find("[role=alert]").textContent = error.message);
}

form.theme.value = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
form.theme.onchange = () => {
  document.documentElement.style.colorScheme = theme();
  bridge?.setHostContext({ theme: theme() });
};
form.tool.onchange = suggestArguments;
form.token.onchange = () => attempt(connect);
form.onsubmit = (event) => {
  event.preventDefault();
  attempt(call);
};
attempt(connect);
