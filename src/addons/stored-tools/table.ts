import { messageOf, SetupError, type SourceContext, type Tool, tool } from "../../kit/mod.ts";
import { handlerOf } from "./handler.ts";
import type { StoredToolsOptions, UpstreamLink } from "./options.ts";
import { parseRow } from "./row.ts";

const MAX_ROW_CHARS = 256 * 1024;
const TAKEN = "Another tool of this server has that name.";

export interface Stored {
  name: string;
  /** The row as it was written. */
  value: unknown;
  /** Why it is not served. */
  problem?: string;
}

/** The rows in the store, each under its name. */
export class Table {
  #upstreams: Record<string, UpstreamLink> = {};
  #maxRows: number;

  constructor(private options: StoredToolsOptions, private ctx: SourceContext) {
    this.#maxRows = options.maxRows ?? 10_000;
    for (const [name, upstream] of Object.entries(options.upstreams ?? {})) {
      this.#upstreams[name] = upstream.open(ctx);
    }
  }

  /** Serves every good row. Each is checked again, since the code may have changed under it. */
  async serve(): Promise<Stored[]> {
    const entries = await this.ctx.store.list("");
    const rows = new Map<string, Stored>();
    const tools: Tool[] = [];
    for (const { key: name, value } of entries) {
      rows.set(name, { name, value });
      try {
        const made = this.#toolOf(value);
        if (made.name !== name) throw new SetupError("It is stored under another name.");
        tools.push(made);
      } catch (error) {
        rows.set(name, { name, value, problem: messageOf(error) });
      }
    }
    this.ctx.provide(tools, ({ name }) => rows.get(name)!.problem = TAKEN);
    return [...rows.values()];
  }

  /** Checks all the rows, and only then writes them. A row replaces one of the same name. */
  async add(values: unknown[]): Promise<{ name: string; isNew: boolean }[]> {
    const names = this.#check(values);
    const { store } = this.ctx;
    const before = new Set((await store.list("")).map(({ key }) => key));
    const count = before.union(new Set(names)).size;
    if (count > this.#maxRows && count > before.size) {
      throw new SetupError(`That would make ${count} rows, and maxRows is ${this.#maxRows}.`);
    }
    try {
      for (const [i, name] of names.entries()) await store.set(name, values[i]);
    } finally {
      this.ctx.announce();
    }
    return names.map((name) => ({ name, isNew: !before.has(name) }));
  }

  async remove(names: string[]): Promise<void> {
    const { store } = this.ctx;
    for (const name of names) {
      if (await store.get(name) !== undefined) continue;
      throw new SetupError(`There is no stored tool ${JSON.stringify(name)}. See tools list.`);
    }
    try {
      for (const name of names) await store.delete(name);
    } finally {
      this.ctx.announce();
    }
  }

  #check(values: unknown[]): string[] {
    const secrets = this.options.secrets?.map((one) => [one.env, this.ctx.use(one)] as const) ?? [];
    const tools = values.map((value, i) => {
      try {
        const text = JSON.stringify(value);
        if (text.length > MAX_ROW_CHARS) {
          throw new SetupError(`It has more than ${MAX_ROW_CHARS} characters.`);
        }
        for (const [env, secret = ""] of secrets) {
          // A short value would be found in any text.
          if (secret.length < 8 || !text.includes(JSON.stringify(secret).slice(1, -1))) continue;
          throw new SetupError(`It holds the value of ${env}. Name it: { "secret": "${env}" }.`);
        }
        return this.#toolOf(value);
      } catch (error) {
        const name = JSON.stringify(Object(value).name) ?? "no name";
        throw new SetupError(`Row ${i + 1} (${name}): ${messageOf(error)}`);
      }
    });
    // A command serves no client, so this only asks the server whether it would take them.
    this.ctx.provide(tools, ({ name }) => {
      throw new SetupError(`The name "${name}" is used twice, or by a tool in the server's code.`);
    });
    return tools.map(({ name }) => name);
  }

  #toolOf(value: unknown): Tool {
    const row = parseRow(value);
    const { name, title, description, access, output, annotations, timeoutMs } = row;
    const run = handlerOf(row, this.options, this.#upstreams, this.ctx.serverId);
    const defaults = Object.entries(row.input.properties ?? {})
      .flatMap(([name, field]) => "default" in field ? [[name, field.default]] : []);
    return tool({
      name,
      title,
      description,
      access,
      // Or a caller could add parameters that the row's author never meant to offer.
      input: { additionalProperties: false, ...row.input },
      output,
      annotations,
      timeoutMs,
      allowHosts: this.options.allowHosts,
      // What a row gives is known only when it runs, and then the pipeline checks it.
      run: (args, ctx) =>
        run({ ...Object.fromEntries(structuredClone(defaults)), ...args }, ctx) as object,
    });
  }
}
