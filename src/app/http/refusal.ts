import { ErrorCode } from "../../kit/errors.ts";

export const JSON_HEADERS = {
  "content-type": "application/json",
  "x-content-type-options": "nosniff",
};

/** Turns a request away, with a body that an MCP client can show. */
export function refusal(
  status: number,
  message: string,
  headers: Record<string, string> = {},
): Response {
  const error = { code: ErrorCode.invalidRequest, message };
  const body = JSON.stringify({ jsonrpc: "2.0", id: null, error });
  return new Response(body, { status, headers: { ...JSON_HEADERS, ...headers } });
}
