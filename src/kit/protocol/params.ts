import type { z } from "zod";
import { ErrorCode, RpcError } from "../errors.ts";
import { pathText } from "../schema/problems.ts";
import type { Request } from "./envelope.ts";

/** The request's parameters, checked. */
export function paramsOf<T>({ params }: Request, schema: z.ZodType<T>): T {
  const { data, error } = schema.safeParse(params);
  if (!error) return data;
  throw invalidParam(pathText(error.issues[0].path), error.issues[0].message);
}

/** One parameter that must be text. The frequent methods need no more, and skip the schema. */
export function textParam({ params }: Request, name: string): string {
  const value = params[name];
  if (typeof value === "string") return value;
  throw invalidParam(name, "expected a string");
}

export function invalidParam(name: string, problem: string): RpcError {
  return new RpcError(ErrorCode.invalidParams, `Invalid params: ${name}: ${problem}`);
}
