import type { Listing } from "../../kit/features/handler.ts";
import type { Server } from "../../kit/features/server.ts";
import { preview } from "../../kit/json.ts";
import type { View } from "../../kit/registry.ts";
import {
  isPattern,
  type JsonSchema,
  propertiesOf,
  visitSchemas,
} from "../../kit/schema/json-schema.ts";
import { maskKnown, textsIn } from "../../kit/secrets.ts";

const MAX_TOOLS = 10;
const MAX_TOKENS = 10_000;
const MAX_NAME = 64;
const MIN_WORDS = 4;

/** An error makes a host or a model fail. A warning makes a model do worse. */
export interface Finding {
  level: "error" | "warning";
  subject: string;
  text: string;
}
type Note = Omit<Finding, "subject">;

const error = (text: string): Note => ({ level: "error", text });
const warning = (text: string): Note => ({ level: "warning", text });

/** What is wrong with a server, as a host and a model will see it. */
export function review(server: Server, view: View, secrets: ReadonlySet<string>): Finding[] {
  const about = (subject: string, shown: unknown, notes: Note[]): Finding[] => {
    const leaks = textsIn(shown).some((text) => maskKnown(text, secrets) !== text);
    const leak = leaks ? [error("shows a secret's value to every client. Take it out.")] : [];
    return [...leak, ...notes].map((note) => ({ ...note, subject }));
  };
  const { features: _features, ...identity } = server;
  const tools = view.listed("tools");
  return [
    ...about("server", identity, [...sizeNotes(tools)]),
    ...tools.flatMap((tool) => about(`tool ${tool.name}`, tool, [...toolNotes(server, tool)])),
    ...(["resources", "resourceTemplates", "prompts"] as const).flatMap((list) =>
      view.listed(list).flatMap((one) => {
        const subject = `${list === "prompts" ? "prompt" : "resource"} ${one.name}`;
        const vague = isVague(one) ? [warning("say in its description what it is.")] : [];
        return about(subject, one, [...vague, ...todoNotes(one)]);
      })
    ),
  ];
}

/** An estimate, at four characters a token, of the part of a list that hosts give to the model. */
export function tokensOf(tools: Listing[]): number {
  const shown = tools.map(({ name, description, inputSchema }) => [name, description, inputSchema]);
  return Math.round(JSON.stringify(shown).length / 4);
}

function* sizeNotes(tools: Listing[]): Generator<Note> {
  if (tools.length > MAX_TOOLS) {
    yield warning(
      `has ${tools.length} tools. Models choose best among about ${MAX_TOOLS}: merge or drop some.`,
    );
  }
  if (tokensOf(tools) > MAX_TOKENS) {
    const [largest] = tools.toSorted((a, b) => tokensOf([b]) - tokensOf([a]));
    yield warning(`its tools take over ${MAX_TOKENS} tokens. The largest is ${largest.name}.`);
  }
}

function* toolNotes(server: Server, tool: Listing): Generator<Note> {
  const prefixed = `mcp__${server.name}__${tool.name}`;
  if (prefixed.length > MAX_NAME) {
    yield error(`hosts call it ${prefixed}, which is over ${MAX_NAME} characters. Shorten it.`);
  }
  yield* descriptionNotes(tool);
  const input = Object(tool.inputSchema);
  for (const keyword of ["anyOf", "oneOf", "allOf"].filter((keyword) => keyword in input)) {
    yield error(`model APIs refuse ${keyword} at the root of an input. Move it into a field.`);
  }
  for (const [name, field] of Object.entries(propertiesOf(input))) {
    if (!/^[\w.-]{1,64}$/.test(name)) {
      yield error(`model APIs refuse the name ${preview(name)}. Use letters, digits, _ . or -.`);
    }
    if (!Object(field).description) yield warning(`parameter ${name} has no description.`);
  }
  yield* schemaNotes(input, "input");
  yield* schemaNotes(Object(tool.outputSchema), "output");
}

function* descriptionNotes(tool: Listing): Generator<Note> {
  if (isVague(tool)) {
    return yield error(
      "its description is too vague. Say what it does, when to use it, when not, and what it returns.",
    );
  }
  const says = (words: RegExp): boolean => words.test(tool.description);
  const missing = [
    !says(/\b(use[ds]?|useful|when|whenever|call (it|this)|before|after)\b/i) && "when to use it",
    !says(/\b(not|never|instead|only|otherwise|unless|rather|avoid|cannot)\b|n't\b/i) && "when not",
    !says(/\b(returns?|gives?|answers?|replies)\b/i) && !tool.outputSchema && "what it returns",
  ].filter(Boolean);
  if (missing.length > 0) yield warning(`its description does not say ${missing.join(", or ")}.`);
  yield* todoNotes(tool);
}

function todoNotes({ description }: Listing): Note[] {
  return /\bTODO\b/.test(description) ? [warning("its description has a TODO.")] : [];
}

function isVague({ description }: Listing): boolean {
  // Counted by a segmenter, because some languages put no space between words.
  const parts = new Intl.Segmenter(undefined, { granularity: "word" }).segment(description);
  return [...parts].filter(({ isWordLike }) => isWordLike).length < MIN_WORDS;
}

function schemaNotes(root: JsonSchema, io: "input" | "output"): Note[] {
  const notes: Note[] = [];
  if (root.$schema && !String(root.$schema).includes("2020-12")) {
    notes.push(error(`hosts refuse the dialect of its ${io}. Remove $schema, and write 2020-12.`));
  }
  visitSchemas(root, (schema, path) => {
    const at = [io, ...path].join(".");
    const { type, items, pattern, $ref } = schema;
    if (typeof pattern === "string" && !isPattern(pattern)) {
      notes.push(error(`the pattern of ${at} is not a regular expression in Unicode mode.`));
    }
    if (typeof $ref === "string") {
      const target = $ref.split("/").slice(1).reduce((node, key) => Object(node)[key], root);
      // Recursion cannot be written in any other way.
      const note = JSON.stringify(target ?? {}).includes('"$ref"') ? warning : error;
      notes.push(note(`some hosts refuse the $ref of ${at}. Write it inline if you can.`));
    }
    if (io === "output") return;
    if (type === "array" && !items) {
      notes.push(error(`hosts refuse ${at}, an array with no items.`));
    }
    if (Array.isArray(type)) notes.push(warning(`some hosts misread the list of types of ${at}.`));
    for (const [name, field] of Object.entries(propertiesOf(schema))) {
      const keywords = ["type", "enum", "const", "anyOf", "oneOf", "allOf", "$ref"];
      if (keywords.some((keyword) => keyword in Object(field))) continue;
      notes.push(error(`${at}.${name} has no type, so hosts send it as text. Give it one.`));
    }
  });
  return notes;
}
