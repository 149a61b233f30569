import { META_2026 } from "../test/support/wire.ts";
import type { Era, Setup } from "./contenders.ts";

/** One kind of request. Each numbered instance has its own arguments and its own right answer. */
export interface Case extends Setup {
  name: string;
  method: string;
  params(n: number): Record<string, unknown>;
  /** Pieces of text that the reply must hold. */
  expect(n: number): string[];
  /** Fewer for large messages, which would otherwise only queue. */
  connections?: number;
  /** Bearer tokens that the requests take in turn. A 2025 session can use only one. */
  tokens?: string[];
}

const sum = (value: number): string => `"structuredContent":{"sum":${value}}`;

export function add(name: string, tool: string, setup: Setup = {}): Case {
  return {
    name,
    ...setup,
    method: "tools/call",
    params: (n) => ({ name: tool, arguments: { a: n, b: n * 7 } }),
    expect: (n) => [sum(n * 8)],
  };
}

export function list(tools: number): Case {
  return {
    name: `list ${tools.toLocaleString("en")} tools`,
    tools,
    method: "tools/list",
    params: () => ({}),
    expect: () => [`-${tools - 6}"`],
    connections: tools > 20 ? 8 : undefined,
  };
}

function total(size: string, bytes: number): Case {
  const rows = Array.from(
    { length: Math.round(bytes / 50) },
    (_, i) => ({ label: `Item ${i} für Zoë`.padEnd(25, "."), amount: 1 }),
  );
  return {
    name: `call with ${size} of arguments`,
    method: "tools/call",
    params: (n) => ({
      name: "total",
      arguments: { rows: [{ label: "first", amount: n }, ...rows] },
    }),
    expect: (n) => [sum(n + rows.length)],
    connections: bytes > 50_000 ? 4 : undefined,
  };
}

function repeat(size: string, bytes: number): Case {
  return {
    name: `call with a ${size} result`,
    method: "tools/call",
    params: (n) => ({
      name: "repeat",
      arguments: { text: `Line ${n}.`.padEnd(50), times: bytes / 50 },
    }),
    expect: (n) => [`Line ${n}.`],
    connections: bytes > 50_000 ? 4 : undefined,
  };
}

export const SMALL_CALL: Case = add("call, 20 tools", "add-0");

export const CASES: Case[] = [
  SMALL_CALL,
  add("call, 5 tools", "add-0", { tools: 5 }),
  add("call, 500 tools", "add-250", { tools: 500 }),
  add("call, 5,000 tools", "add-2500", { tools: 5000 }),
  add("call, async handler", "add-async"),
  add("call with a token", "add-0", { token: true }),
  {
    ...add("call with progress", "add-progress", { sessions: true }),
    params: (n) => ({
      name: "add-progress",
      arguments: { a: n, b: n * 7 },
      _meta: { progressToken: n },
    }),
    expect: (n) => [sum(n * 8), "notifications/progress"],
  },
  total("10 KB", 10_000),
  total("3 MB", 3_000_000),
  repeat("10 KB", 10_000),
  repeat("3 MB", 3_000_000),
  list(20),
  list(500),
  list(5000),
  {
    name: "read a resource",
    method: "resources/read",
    params: (n) => ({ uri: `greetings://n${n}` }),
    expect: (n) => [`Hello, n${n}!`],
  },
  {
    name: "get a prompt",
    method: "prompts/get",
    params: (n) => ({ name: "greet", arguments: { name: `n${n}` } }),
    expect: (n) => [`Hello, n${n}!`],
  },
];

/** The JSON of a case's request number `n`, with the envelope that a real client of `era` sends. */
export function messageOf({ method, params }: Case, era: Era, n: number): string {
  const given = params(n);
  const envelope = {
    ...META_2026,
    "io.modelcontextprotocol/clientInfo": { name: "bench", version: "1.0.0" },
  };
  if (era === "2026") given._meta = { ...envelope, ...Object(given._meta) };
  return JSON.stringify({ jsonrpc: "2.0", id: n, method, params: given });
}
