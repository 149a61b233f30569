/**
 * Tests a server through a real MCP client, in this process.
 *
 * @module
 */
import {
  type CallToolResult,
  Client,
  type GetPromptResult,
  InMemoryTransport,
  type Root,
} from "@modelcontextprotocol/client";
import type { Era } from "./call/client.ts";
import { SetupError } from "./errors.ts";
import { type Caller, localUser } from "./features/access.ts";
import { defineServer, type Feature, type Server } from "./features/server.ts";
import type { Service } from "./features/service.ts";
import type { JsonObject } from "./json.ts";
import { type Limits, limitsWith } from "./limits.ts";
import { Connection } from "./protocol/connection.ts";
import { Dispatcher } from "./protocol/dispatcher.ts";
import { VERSION_2026 } from "./protocol/envelope.ts";
import { type Environment, Runtime } from "./runtime.ts";
import { textsIn } from "./secrets.ts";
import type { Database } from "./store/database.ts";
import { openKv } from "./store/kv.ts";

/** `true` or `false` for `confirm` and `visit`; a form's values, or `false` to decline it. */
export type Answer = boolean | JsonObject;

export interface ConnectOptions {
  era?: Era;
  /** The local user, who has every scope, unless this is given. */
  caller?: { id: string; scopes?: string[]; claims?: JsonObject };
  /** The user's answers, in order or by the question's text. Questions past the last are declined. */
  answers?: Answer[] | ((message: string) => Answer | Promise<Answer>);
  /** The host's model. Without it, the client has no sampling. */
  sample?(prompt: string): string | Promise<string>;
  roots?: Root[];
  /** Values by variable name. The real environment is not read. */
  settings?: JsonObject;
  services?: [Service, unknown][];
  /** Stands in for `ctx.fetch`. */
  fetch?: Environment["fetch"];
  limits?: Partial<Limits>;
  /** Another client's `store`, to share its data as a second instance would. */
  store?: TestStore;
}

/** A database in memory, closed with the last client that uses it. */
export interface TestStore {
  database: Database;
  users: number;
}

export interface TestClient extends AsyncDisposable {
  /** The SDK's client, for all that the shortcuts below do not cover. */
  client: Client;
  store: TestStore;
  /** The text of each question that was put to the user. */
  asked: string[];
  /** What the server logged, but for its calls. An unexpected error's cause is here. */
  log: JsonObject[];
  /** Calls a tool. `text` is all the text of its result. */
  call(name: string, args?: JsonObject): Promise<CallToolResult & { text: string }>;
  /** A resource's text, or its bytes in base64. */
  read(uri: string): Promise<string>;
  prompt(name: string, args?: Record<string, string>): Promise<GetPromptResult>;
  close(): Promise<void>;
}

/**
 * Starts `server`, or a server of the given features, and connects to it.
 *
 * @example
 * ```ts ignore
 * await using mcp = await connect(server, { answers: [true] });
 * assert.equal((await mcp.call("delete-note", { id: 1 })).text, "Deleted.");
 * ```
 */
export async function connect(
  server: Server | Feature[],
  options: ConnectOptions = {},
): Promise<TestClient> {
  if (Array.isArray(server)) {
    server = defineServer({ name: "test", version: "0", features: server });
  }
  const store = options.store ?? { database: await openKv(":memory:"), users: 0 };
  store.users++;
  const [asked, log]: [string[], JsonObject[]] = [[], []];
  const runtime = await openRuntime(server, store.database, options, log);
  const client = scriptedClient(runtime, options, asked);
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> =>
    closing ??= client.close().then(() => runtime.stop()).finally(async () => {
      if (--store.users === 0) await store.database.close();
    });
  try {
    await runtime.start();
    const caller = options.caller ? { scopes: [], claims: {}, ...options.caller } : localUser;
    await client.connect(await pipeTo(runtime, caller));
  } catch (error) {
    await close();
    throw error;
  }
  return {
    client,
    store,
    asked,
    log,
    async call(name, args = {}) {
      const result = await client.callTool({ name, arguments: args });
      return { ...result, text: textIn(result.content) };
    },
    async read(uri) {
      const [contents] = (await client.readResource({ uri })).contents;
      return "text" in contents ? contents.text : contents.blob;
    },
    prompt: (name, args) => client.getPrompt({ name, arguments: args }),
    close,
    [Symbol.asyncDispose]: close,
  };
}

function openRuntime(
  server: Server,
  database: Database,
  { settings = {}, services, fetch, limits }: ConnectOptions,
  log: JsonObject[],
): Promise<Runtime> {
  const secrets = new Set<string>();
  return Runtime.open(server, database, {
    limits: limitsWith(limits),
    log: { call() {}, event: (level, message, fields) => log.push({ level, message, ...fields }) },
    secrets,
    services,
    fetch,
    setting({ env, schema, secret }) {
      const { error, data } = schema.safeParse(settings[env]);
      if (error) throw new SetupError(`Pass a valid settings.${env} to connect().`);
      if (secret) textsIn(data).forEach((text) => secrets.add(text));
      return data;
    },
    link: ({ id }) => Promise.resolve(`http://localhost/q/${id}`),
  });
}

async function pipeTo(runtime: Runtime, caller: Caller): Promise<InMemoryTransport> {
  const [theirs, ours] = InMemoryTransport.createLinkedPair();
  const connection = new Connection(new Dispatcher(runtime), caller, (body) => {
    // A message for a client that has closed goes nowhere.
    ours.send(JSON.parse(body)).catch(() => {});
  });
  ours.onmessage = (message) => connection.receive(JSON.stringify(message));
  ours.onclose = () => connection.close();
  await ours.start();
  return theirs;
}

function scriptedClient(runtime: Runtime, options: ConnectOptions, asked: string[]): Client {
  const { era = "2026", answers = [], sample, roots } = options;
  const client = new Client({ name: "test", version: "0" }, {
    capabilities: {
      elicitation: { form: {}, url: {} },
      sampling: sample && {},
      roots: roots && {},
    },
    versionNegotiation: { mode: era === "2026" ? { pin: VERSION_2026 } : "legacy" },
    inputRequired: { maxRounds: 1000 },
  });
  client.setRequestHandler("elicitation/create", async ({ params }) => {
    const index = asked.push(params.message) - 1;
    const answer = Array.isArray(answers) ? answers[index] : await answers(params.message);
    if (!answer) return { action: "decline" };
    const content = answer === true ? { confirm: true } : Object(answer);
    if (params.mode !== "url") return { action: "accept", content };
    // There is no browser, so this does what the page's form would.
    await runtime.runs.answer(params.url.split("/").at(-1)!, (question) => {
      if (question.params.message === params.message) {
        question.answer = { action: "accept", content };
      }
    });
    return { action: "accept" };
  });
  if (roots) client.setRequestHandler("roots/list", () => ({ roots }));
  if (sample) {
    client.setRequestHandler("sampling/createMessage", async ({ params }) => {
      const text = await sample(textIn(params.messages.flatMap(({ content }) => content)));
      return { role: "assistant", model: "test", content: { type: "text", text } };
    });
  }
  return client;
}

function textIn(blocks: object[]): string {
  return blocks.flatMap((block) => "text" in block ? block.text : []).join("\n");
}
