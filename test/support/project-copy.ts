import { join } from "node:path";
import { spawn, tempDir } from "./process.ts";
import { copyFromRoot, writeFiles } from "./project.ts";
import { until } from "./wait.ts";

const KIT = ["deno.json", "deno.lock", "src/kit", "src/app", "scripts", "static"];
const EMPTY_SERVER = `import { defineServer } from "../kit/mod.ts";

export const server = defineServer({ name: "copy", version: "1.0.0", features: [] });
`;
const MAIN = `import { serve } from "./src/app/mod.ts";
import { server } from "./src/mcp/server.ts";

await serve(server);
`;

/** A project to edit and run tasks in: the given paths, or else the kit with an empty server. */
export function copyProject(paths) {
  const dir = tempDir();
  // With a space, as on many users' machines.
  const root = join(Deno.realPathSync(dir.path), "my server");
  const project = {
    root,
    read: (path) => Deno.readTextFileSync(join(root, path)),
    write: (path, text) => writeFiles(root, { [path]: text }),
    /** Starts Deno in the copy, with the copy's own `.env` and data. */
    start: (...args) => spawn({ dir: dir.path, cwd: root, bare: args }),
    async run(...args) {
      await using process = project.start(...args);
      await until(() => process.code !== undefined, `deno ${args.join(" ")}`, 300_000);
      return process;
    },
    task: (...args) => project.run("task", "-q", ...args),
    [Symbol.dispose]: dir[Symbol.dispose],
  };
  copyFromRoot(root, paths ?? KIT);
  if (!paths) writeFiles(root, { "main.ts": MAIN, "src/mcp/server.ts": EMPTY_SERVER });
  return project;
}

/** A server's source, for a copy: `code` and then `features`, with the kit and Zod in scope. */
export function serverWith(features, code = "") {
  return `import { z } from "zod";
    import { defineServer, setting, tool } from "../kit/mod.ts";
    const open = (name, run) => tool({ name, description: name, access: "open", run });
    ${code}
    export const server = defineServer({ name: "copy", version: "1.0.0", features: [${features}] });`;
}
