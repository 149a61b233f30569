import { stringify } from "yaml";
import type { Server } from "../../kit/features/server.ts";
import { VERSION_2026, VERSIONS_2025 } from "../../kit/protocol/envelope.ts";
import { METHODS } from "../../kit/protocol/methods.ts";
import type { ListName, View } from "../../kit/registry.ts";

/** The running server, as one reader may see it. */
export interface Subject {
  server: Server;
  /** Absent for a reader who has not signed in. */
  view?: View;
  baseUrl: string;
  needsToken: boolean;
}

const HEADINGS: [ListName, string][] = [
  ["tools", "Tools"],
  ["resources", "Resources"],
  ["resourceTemplates", "Resource templates"],
  ["prompts", "Prompts"],
];

export function llmsText({ server, view, baseUrl, needsToken }: Subject): string {
  const sections = HEADINGS.flatMap(([list, heading]) => {
    const lines = (view?.listed(list) ?? []).map(({ name, uri, uriTemplate, description }) =>
      `- \`${uri ?? uriTemplate ?? name}\`: ${description.replace(/\s+/g, " ")}`
    );
    return lines.length > 0 ? `## ${heading}\n\n${lines.join("\n")}` : [];
  });
  return [
    `# ${server.title ?? server.name}`,
    `> ${server.description ?? "A Model Context Protocol server."}`,
    `Version ${server.version}. Connect over streamable HTTP at ${baseUrl}/mcp` +
    (needsToken ? ", with a bearer token." : "."),
    view ? server.instructions ?? [] : "Send the token with this request to see what it may use.",
    ...sections,
  ].flat().join("\n\n") + "\n";
}

export function openApiText({ server, view, baseUrl, needsToken }: Subject): string {
  const schemas = Object.fromEntries((view?.listed("tools") ?? []).map((tool) => [tool.name, {
    type: "object",
    description: tool.description,
    required: ["name"],
    // With an `$id`, a recursive input's references stay within it.
    properties: {
      name: { const: tool.name },
      arguments: { $id: `urn:tool:${tool.name}`, ...Object(tool.inputSchema) },
    },
  }]));
  const calls = Object.keys(schemas).map((name) => ({ $ref: `#/components/schemas/${name}` }));
  const message = {
    type: "object",
    required: ["jsonrpc", "method"],
    properties: {
      jsonrpc: { const: "2.0" },
      id: { type: ["string", "integer"] },
      method: { type: "string", examples: [...METHODS.keys()] },
      params: { anyOf: [...calls, { type: "object" }] },
    },
  };
  const get = (summary: string): object => ({
    get: { summary, security: [], responses: { 200: { description: summary } } },
  });
  return stringify({
    openapi: "3.1.0",
    info: {
      title: server.title ?? server.name,
      version: server.version,
      description: server.description,
    },
    servers: [{ url: baseUrl }],
    security: needsToken ? [{ bearer: [] }] : [],
    paths: {
      "/mcp": {
        post: {
          summary: `One MCP message, of version ${[VERSION_2026, ...VERSIONS_2025].join(", ")}`,
          requestBody: { required: true, content: { "application/json": { schema: message } } },
          responses: {
            200: {
              description: "The reply",
              content: { "application/json": {}, "text/event-stream": {} },
            },
            202: { description: "A notification or a response was accepted" },
          },
        },
      },
      "/health": get("Whether the server and its store are working"),
      "/llms.txt": get("The server, described for a model"),
    },
    components: { schemas, securitySchemes: { bearer: { type: "http", scheme: "bearer" } } },
  }, { aliasDuplicateObjects: false });
}
