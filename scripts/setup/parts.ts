// What can be left out of a project, and which files go with it. All of it is found by convention.
import { basename, dirname, join, relative } from "node:path/posix";
import { find, read, SERVER } from "../project.ts";

/** The page that links to each example. Every other feature is the user's own. */
export const TOUR = "src/mcp/README.md";

const features = find("src/mcp/**/*.ts").filter((path) => path !== SERVER);
const tour = find(TOUR).map(read).join();
const isExample = (path: string): boolean => tour.includes(`(${relative(dirname(TOUR), path)})`);

/** Each example's file, by its name. */
export const examples: Map<string, string> = new Map(
  features.filter(isExample).map((path) => [basename(path, ".ts"), path]),
);

export const ownFiles: string[] = features.filter((path) => !isExample(path));

export const addons: string[] = find("src/addons/*/mod.ts").map((path) => basename(dirname(path)));

/** The add-ons that an example imports. */
export function needsOf(example: string): string[] {
  const path = examples.get(example)!;
  return addons.filter((addon) =>
    importsIn(read(path), path).includes(`src/addons/${addon}/mod.ts`)
  );
}

/** The paths that the relative imports in `code` lead to, if it stands at `path`. */
export function importsIn(code: string, path: string): string[] {
  return [...code.matchAll(/(?:from |import[ (])"(\.[^"]+)"/g)].map(([, to]) =>
    join(dirname(path), to)
  );
}

/** The files and folders that exist only for these examples and add-ons. */
export function filesOf(someExamples: string[], someAddons: string[]): string[] {
  const own = [
    ...someExamples.flatMap((x) =>
      find(examples.get(x)!, `mcp-ui/${x}`, `static/mcp-ui/${x}.html`)
    ),
    ...someAddons.flatMap((x) =>
      find(`src/addons/${x}`, `test/addons/${x}`, `docs/${x}.md`, `bench/suites/${x}.ts`)
    ),
  ];
  const all = find("test/mcp/**/*.ts");
  const tests = all.filter((path) => path.endsWith(".test.ts"));
  const gone = tests.filter((path) => {
    const [text, subject] = [read(path), basename(path, ".test.ts")];
    if (importsIn(text, path).some((to) => own.includes(to))) return true;
    if (examples.has(subject)) return someExamples.includes(subject);
    // A test of the example server as a whole needs all of it.
    return own.length > 0 && [...examples.keys()].some((example) => text.includes(`"${example}"`));
  });
  const isUsed = (path: string): boolean =>
    tests.some((test) => !gone.includes(test) && read(test).includes(basename(path)));
  return [...own, ...gone, ...all.filter((path) => !tests.includes(path) && !isUsed(path))];
}
