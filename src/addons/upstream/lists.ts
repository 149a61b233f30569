import {
  type Client,
  isSpecType,
  type Prompt,
  type Resource,
  type ResourceTemplateType,
  type Tool,
} from "@modelcontextprotocol/client";
import { z } from "zod";
import { OWN_REQUEST } from "./connection.ts";
import { causeOf, isAnswer, isUnknownMethod } from "./failure.ts";
import type { UpstreamOptions } from "./options.ts";

export interface Lists {
  tools: Tool[];
  prompts: Prompt[];
  resources: Resource[];
  resourceTemplates: ResourceTemplateType[];
}

/** Says that something of an upstream's is not served, and why. */
export type Report = (what: string, why: string) => void;

const MAX_PAGES = 1000;
// The SDK's own list methods would reject a whole list for one bad entry.
const pageSchema = z.looseObject({ nextCursor: z.string().nullish() });

/** Reads every page of every list. One that the upstream answers with an error stays as `before`. */
export async function readLists(
  client: Client,
  options: UpstreamOptions,
  before: Lists | undefined,
  report: Report,
): Promise<Lists> {
  const { maxItems = 10_000 } = options;

  async function read<Name extends keyof Lists>(
    name: Name,
    method: string,
    isValid: (entry: unknown) => boolean,
  ): Promise<Lists[Name][number][]> {
    const kind = name === "tools" ? "tools" : name === "prompts" ? "prompts" : "resources";
    if (options[kind] === false || !client.getServerCapabilities()?.[kind]) return [];
    try {
      const { entries, isWhole } = await readPages(client, method, name, maxItems);
      if (!isWhole) report(`more ${name}`, `The limit is ${maxItems}, in ${MAX_PAGES} pages.`);
      return entries.filter((entry): entry is Lists[Name][number] => {
        if (isValid(entry)) return true;
        report(String(Object(entry).name), `It is not a valid entry of ${method}.`);
        return false;
      });
    } catch (error) {
      if (isUnknownMethod(error)) return [];
      if (!isAnswer(error)) throw error;
      report(`changes to ${name}`, causeOf(error));
      return before?.[name] ?? [];
    }
  }

  const [tools, prompts, resources, resourceTemplates] = await Promise.all([
    read("tools", "tools/list", isSpecType.Tool),
    read("prompts", "prompts/list", isSpecType.Prompt),
    read("resources", "resources/list", isSpecType.Resource),
    read("resourceTemplates", "resources/templates/list", isSpecType.ResourceTemplate),
  ]);
  return { tools, prompts, resources, resourceTemplates };
}

async function readPages(
  client: Client,
  method: string,
  field: string,
  maxItems: number,
): Promise<{ entries: unknown[]; isWhole: boolean }> {
  const entries: unknown[] = [];
  let cursor: string | undefined;
  for (let pages = 0; pages < MAX_PAGES && entries.length <= maxItems; pages++) {
    const page = await client.request({ method, params: { cursor } }, pageSchema, OWN_REQUEST);
    for (const entry of [page[field] ?? []].flat()) entries.push(entry);
    cursor = page.nextCursor || undefined;
    if (!cursor) break;
  }
  return { entries: entries.slice(0, maxItems), isWhole: !cursor && entries.length <= maxItems };
}
