import { delimiter, join } from "node:path";

/** The path of the first of `names` that is on the PATH, or in one of `folders`. */
export function findProgram(names, folders = []) {
  const paths = [...(Deno.env.get("PATH") ?? "").split(delimiter), ...folders];
  return [names].flat().flatMap((name) => paths.map((folder) => join(folder, name))).find(
    (path) => {
      try {
        return Deno.statSync(path).isFile;
      } catch {
        return false;
      }
    },
  );
}

/** A test that needs a program. Without it, the test is skipped under a name that says why. */
export function testWith(program, path, name, fn) {
  Deno.test({ name: path ? name : `${name} (skipped: needs ${program})`, ignore: !path, fn });
}
