import { localUser } from "../../kit/features/access.ts";
import type { Listing } from "../../kit/features/handler.ts";
import { isRequired, propertiesOf } from "../../kit/schema/json-schema.ts";
import type { Shell } from "../shell.ts";

const HEADINGS = [
  ["tools", "Tools"],
  ["resources", "Resources"],
  ["resourceTemplates", "Resource templates"],
  ["prompts", "Prompts"],
] as const;

export async function run(_args: string[], shell: Shell): Promise<string> {
  const runtime = await shell.open();
  await runtime.sources.start();
  const view = runtime.registry.view(localUser);
  const sections = HEADINGS.flatMap(([list, heading]) => {
    const entries = view.listed(list).map((one) => `  ${signature(one)}\n      ${one.description}`);
    return entries.length > 0 ? [heading, ...entries].join("\n") : [];
  });
  return sections.join("\n\n") || "There are no features yet. Add one: deno task new tool NAME";
}

/** What to give to `call`: a URI, or a name and its arguments. */
function signature({ name, uri, uriTemplate, inputSchema, arguments: args }: Listing): string {
  if (uri ?? uriTemplate) return String(uri ?? uriTemplate);
  const input = Object(inputSchema);
  const fields = Array.isArray(args)
    ? args
    : Object.keys(propertiesOf(input)).map((name) => ({ name, required: isRequired(input, name) }));
  return `${name}(${fields.map(({ name, required }) => required ? name : `${name}?`).join(", ")})`;
}
