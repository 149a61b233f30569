/**
 * A failure whose message is meant for the model. The text of any other error stays in the log.
 *
 * @example
 * ```ts
 * throw new ToolError("No issue 7. Call list-issues to see the ids.");
 * ```
 */
export class ToolError extends Error {
  override name = "ToolError";
}

/** A mistake in a definition or a setting. It stops start-up with one line and no stack trace. */
export class SetupError extends Error {
  override name = "SetupError";
}

export const ErrorCode = {
  parse: -32700,
  invalidRequest: -32600,
  unknownMethod: -32601,
  invalidParams: -32602,
  internal: -32603,
  /** 2026 clients are sent `invalidParams` in its place. */
  unknownResource: -32002,
  headerMismatch: -32020,
  missingCapability: -32021,
  unsupportedVersion: -32022,
} as const;

/** A JSON-RPC error as it is stored and sent. */
export interface Fault {
  code: number;
  message: string;
  data?: unknown;
}

/** A failure that reaches the client as a JSON-RPC error, not as a result. */
export class RpcError extends Error {
  override name = "RpcError";

  constructor(readonly code: number, message: string, readonly data?: unknown) {
    super(message);
  }

  get fault(): Fault {
    return { code: this.code, message: this.message, data: this.data };
  }
}

/** A request that is turned away before it is served, with the status that HTTP gives it. */
export class Refusal extends RpcError {
  /** The scopes that would have let the request through. */
  scopes?: readonly string[];

  constructor(readonly status: number, code: number, message: string, data?: unknown) {
    super(code, message, data);
  }
}

/** The client did not declare something that the request needs. */
export class MissingCapability extends RpcError {
  constructor(what: string, requiredCapabilities: object) {
    const message = `This needs a client that supports ${what}, and this client does not.`;
    super(ErrorCode.missingCapability, message, { requiredCapabilities });
  }
}

/** The message of anything that was thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
