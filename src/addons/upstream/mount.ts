import {
  type CompleteRequestParams,
  INVALID_PARAMS,
  type Prompt,
  type Resource,
  type ResourceTemplateType,
  type Tool,
} from "@modelcontextprotocol/client";
import {
  type Context,
  extendTrail,
  type Feature,
  type FeatureOptions,
  messageOf,
  prompt,
  resource,
  tool,
  TRAIL,
  trailOf,
} from "../../kit/mod.ts";
import type { Connection } from "./connection.ts";
import { isAnswer } from "./failure.ts";
import { callTool, forward, passOn } from "./forward.ts";
import { lenient } from "./lenient.ts";
import type { Link } from "./link.ts";
import type { Lists, Report } from "./lists.ts";
import type { UpstreamOptions } from "./options.ts";
import { plainName, type Prefix } from "./prefix.ts";

type Entry = Tool | Prompt | Resource | ResourceTemplateType;
type Completer = (value: string, ctx: Context, others: Record<string, string>) => Promise<string[]>;

/** 2025 has a code for "no such resource", and 2026 says "invalid params". */
const NOT_FOUND = [-32002, INVALID_PARAMS];

/** Turns the entries of an upstream's lists into features that forward to it. */
export class Mount {
  #prefix: Prefix;

  constructor(
    private link: Link,
    private connection: Connection,
    private options: UpstreamOptions,
  ) {
    this.#prefix = link.prefix;
  }

  /** An entry that cannot be served is reported, and costs no other. */
  features(lists: Lists, report: Report): Feature[] {
    const each = <T extends Entry>(entries: T[], make: (entry: T) => Feature | []): Feature[] =>
      entries.flatMap((entry) => {
        try {
          return make(entry);
        } catch (error) {
          report(entry.name, messageOf(error));
          return [];
        }
      });
    const lookalikes = Map.groupBy(lists.tools, ({ name }) => plainName(name));
    const hasLookalike = ({ name }: Tool): boolean => lookalikes.get(plainName(name))!.length > 1;
    const { tools, prompts, resources, resourceTemplates } = lists;
    return [
      ...each(tools, (one) => this.#tool(one, hasLookalike(one))),
      ...each(prompts, (one) => this.#prompt(one)),
      ...each(resources, (one) => this.#resource(one, "uri", one.uri)),
      ...each(resourceTemplates, (one) => this.#resource(one, "uriTemplate", one.uriTemplate)),
      ...this.#unlisted(),
    ];
  }

  #tool(entry: Tool, hasLookalike: boolean): Feature | [] {
    const { tools = true, access } = this.options;
    const choice = typeof tools === "function" ? tools(entry) : tools;
    if (!choice) return [];
    if (entry.execution?.taskSupport === "required") throw new Error("It runs only as a task.");
    const made = tool({
      ...this.#common(entry),
      name: this.#prefix.toolName(entry.name, hasLookalike),
      access: choice === true ? access : choice,
      input: Object(lenient(entry.inputSchema)),
      annotations: entry.annotations,
      run: (args, ctx) => callTool(this.link, entry, args, ctx),
    });
    // It is listed but not applied: as `output`, it would drop the fields that it does not declare.
    const outputSchema = entry.outputSchema?.type === "object" ? entry.outputSchema : undefined;
    return { ...made, listing: { ...made.listing, inputSchema: entry.inputSchema, outputSchema } };
  }

  #prompt(entry: Prompt): Feature {
    const { name, arguments: fields = [] } = entry;
    const properties = fields
      .map(({ name, description }) => [name, { type: "string", description }]);
    const required = fields.filter((field) => field.required).map((field) => field.name);
    return prompt({
      ...this.#common(entry),
      input: { type: "object", properties: Object.fromEntries(properties), required },
      complete: this.#completers({ type: "ref/prompt", name }, fields.map((field) => field.name)),
      run: async (args, ctx) => {
        const result = await forward(this.link, ctx, (client, _meta, options) =>
          // The input above admits strings.
          client.getPrompt({ name, arguments: args as Record<string, string>, _meta }, options));
        const messages = result.messages
          .map((message) => ({ ...message, content: this.#prefix.block(message.content) }));
        return passOn(result, { messages });
      },
    });
  }

  #resource(entry: Entry, field: "uri" | "uriTemplate", theirs: string): Feature {
    if (!/^[a-z][a-z\d+.-]*:/i.test(theirs)) throw new Error("Its URI has no scheme.");
    const uri = this.#prefix.uri(theirs);
    const expressions = theirs.match(/\{[^{}]*\}/g) ?? [];
    const variables = expressions.flatMap((one) => one.match(/\w+/g) ?? []);
    const complete = this.#completers({ type: "ref/resource", uri: theirs }, variables);
    const made = this.#reader(this.#common(entry), uri, field === "uriTemplate", complete);
    const { name, description, _meta } = made.listing;
    return { ...made, listing: { ...entry, name, description, _meta, [field]: uri } };
  }

  /** A result may link to a resource that is in no list. Under a prefix, it can be read too. */
  #unlisted(): Feature[] {
    const { scheme } = this.#prefix;
    if (!scheme || this.options.resources === false) return [];
    const options = { ...this.#common({ name: "resource", uri: scheme }), listed: false };
    const uriTemplate = `${scheme}{+uri}`;
    const made = this.#reader(options, uriTemplate, true);
    return [{ ...made, listing: { ...made.listing, uri: undefined, uriTemplate } }];
  }

  #reader(
    options: FeatureOptions,
    uri: string,
    isTemplate: boolean,
    complete?: Record<string, Completer>,
  ): Feature & { kind: "resource" } {
    // The upstream knows its own templates, which may use all of RFC 6570. So it is asked for every
    // URI that starts as one of them does, and the kit is given none to parse.
    const start = uri.split("{")[0];
    const match = (asked: string) => asked.startsWith(start) ? {} : undefined;
    const read = async ({ asked }: Record<string, string>, ctx: Context): Promise<unknown> => {
      const theirs = asked.slice(this.#prefix.scheme.length);
      const result = await forward(
        this.link,
        ctx,
        (client, _meta, options) =>
          client.readResource({ uri: theirs, _meta }, { ...options, cacheMode: "bypass" })
            .catch((error) => {
              if (!(isAnswer(error) && NOT_FOUND.includes(error.code))) throw error;
            }),
      );
      const contents = result?.contents.map((one) => ({ ...one, uri: this.#prefix.uri(one.uri) }));
      return result && passOn(result, { contents });
    };
    return {
      ...resource<string>({ ...options, uri: "upstream://any", complete, read }),
      uri,
      template: isTemplate ? { variables: Object.keys(complete ?? {}), match } : undefined,
      parse: (asked) => ({ asked }),
    };
  }

  #completers(ref: CompleteRequestParams["ref"], names: string[]): Record<string, Completer> {
    if (!this.connection.client.getServerCapabilities()?.completions) return {};
    const completer = (name: string): Completer => async (value, ctx, others) => {
      const params = { ref, argument: { name, value }, context: { arguments: others } };
      const { completion } = await forward(
        this.link,
        ctx,
        (client, _meta, options) => client.complete({ ...params, _meta }, options),
      );
      return completion.values;
    };
    return Object.fromEntries(names.map((name) => [name, completer(name)]));
  }

  /** Throws for an entry that this server has served before, since it has come round a loop. */
  #common({ name, title, description, icons, _meta }: Entry): FeatureOptions {
    const { access, timeoutMs } = this.options;
    const { ownId, upstreamId } = this.connection;
    const theirs = trailOf(_meta);
    const trail = extendTrail(theirs.length === 0 && upstreamId ? [upstreamId] : theirs, ownId);
    return {
      name: this.#prefix.name(name),
      description: description?.trim() ? description : title || name,
      title,
      icons,
      access,
      timeoutMs,
      meta: { ...this.#prefix.meta(_meta), [TRAIL]: trail },
    };
  }
}
