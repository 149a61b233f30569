import { cpSync } from "node:fs";
import { join } from "node:path";
import { ROOT, spawn, tempDir } from "./process.ts";
import { until } from "./wait.ts";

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
    write(path, text) {
      Deno.mkdirSync(join(root, path, ".."), { recursive: true });
      Deno.writeTextFileSync(join(root, path), text);
    },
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
  for (
    const path of paths ?? ["deno.json", "deno.lock", "src/kit", "src/app", "scripts", "static"]
  ) {
    cpSync(join(ROOT, path), join(root, path), { recursive: true });
  }
  if (!paths) {
    project.write("main.ts", MAIN);
    project.write("src/mcp/server.ts", EMPTY_SERVER);
  }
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
