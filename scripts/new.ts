// deno task new tool|resource|prompt NAME: writes a feature and its test, and registers it.
import { deno, fail, find, read, SERVER, write } from "./project.ts";

interface Template {
  feature(name: string, id: string): string;
  /** The statement that tries the feature through `mcp`. */
  trial(name: string): string;
}

const TEMPLATES: Record<string, Template> = {
  tool: {
    feature: (name, id) =>
      `import { z } from "zod";
      import { tool } from "../../kit/mod.ts";

      export const ${id} = tool({
        name: "${name}",
        description: "TODO: say what it does, when to use it, when not, and what it returns.",
        access: "open",
        input: z.object({ text: z.string().describe("The text to repeat") }),
        run: ({ text }) => text,
      });`,
    trial: (name) => `assert.equal((await mcp.call("${name}", { text: "hi" })).text, "hi");`,
  },
  resource: {
    feature: (name, id) =>
      `import { resource } from "../../kit/mod.ts";

      export const ${id} = resource({
        uri: "${schemeOf(name)}://{id}",
        name: "${name}",
        description: "TODO: say what it holds, and in what format.",
        access: "open",
        read: ({ id }) => \`This is \${id}.\`,
      });`,
    trial: (name) => `assert.equal(await mcp.read("${schemeOf(name)}://7"), "This is 7.");`,
  },
  prompt: {
    feature: (name, id) =>
      `import { z } from "zod";
      import { prompt } from "../../kit/mod.ts";

      export const ${id} = prompt({
        name: "${name}",
        description: "TODO: say what the user gets from it.",
        access: "open",
        input: z.object({ topic: z.string().describe("What to explain") }),
        run: ({ topic }) => \`Explain \${topic}.\`,
      });`,
    trial: (name) =>
      `const { messages } = await mcp.prompt("${name}", { topic: "tides" });
      assert.deepEqual(messages[0].content, { type: "text", text: "Explain tides." });`,
  },
};

/** The name as a file's, and as a URI's scheme: `listIssues` is `list-issues`. */
function schemeOf(name: string): string {
  return name.replace(/(?<=[a-z\d])(?=[A-Z])|_/g, "-").toLowerCase();
}

/** True for a name that JavaScript keeps, or that the new files or server.ts already use. */
function isTaken(id: string, server: string): boolean {
  try {
    new Function(`"use strict"; return async () => { let ${id}; }`);
  } catch {
    return true;
  }
  const ours = ["z", "assert", "connect", "mcp", "messages", ...Object.keys(TEMPLATES)];
  return ours.includes(id) || new RegExp(`\\b${id}\\b`).test(server.replace(/".*?"/g, ""));
}

const [kind, name = "", ...more] = Deno.args;
if (!Object.hasOwn(TEMPLATES, kind) || !name || more.length > 0) {
  fail("Use: deno task new tool|resource|prompt NAME");
}
if (!/^[a-z][a-z\d]*([-_][a-z\d]+)*$/i.test(name) || name.length > 64) {
  fail('A name is up to 64 letters and digits, with "-" or "_" between words: list-issues');
}
const kebab = schemeOf(name);
const stem = `${kind}s/${kebab}`;
const [file, test] = [`src/mcp/${stem}.ts`, `test/mcp/${stem}.test.ts`];
for (const path of find(file, test)) fail(`${path} exists. Choose another name.`);

const server = read(SERVER);
const list = /\bfeatures(:| =) \[/;
if (!list.test(server)) fail(`${SERVER} has no "features: [" to add the ${kind} to.`);
const camel = (words: string): string => words.replace(/-(.)/g, (_, one) => one.toUpperCase());
const isFree = !isTaken(camel(kebab), server);
const id = camel(isFree ? kebab : `${kebab}-${kind}`);

write(file, TEMPLATES[kind].feature(name, id));
write(
  test,
  `import assert from "node:assert/strict";
  import { connect } from "../../../src/kit/testing.ts";
  import { ${id} } from "../../../${file}";

  Deno.test("${name} answers", async () => {
    await using mcp = await connect([${id}]);
    ${TEMPLATES[kind].trial(name)}
  });`,
);
write(
  SERVER,
  server
    .replace(/^[^]*^(import .*|\} from .*);\r?\n/m, `$&import { ${id} } from "./${stem}.ts";\n`)
    .replace(list, `$&\n${id},`),
);
await deno("fmt", "-q", file, test, SERVER);
console.log(`Wrote ${file} and ${test}, and added ${id} to ${SERVER}.`);
