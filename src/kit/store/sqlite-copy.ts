import { dirname, join } from "node:path";
import { backup, DatabaseSync } from "node:sqlite";

/** A copy of an SQLite file as it is at one moment, beside it, until the copy is disposed of. */
export async function copySqlite(original: string): Promise<AsyncDisposable & { path: string }> {
  const folder = await Deno.makeTempDir({ dir: dirname(original), prefix: "export-" });
  const remove = (): Promise<void> => Deno.remove(folder, { recursive: true });
  const path = join(folder, "copy.db");
  try {
    using source = new DatabaseSync(original, { readOnly: true, timeout: 10_000 });
    // All pages in one go: a copy made in parts starts again whenever another process writes.
    await backup(source, path, { rate: 2 ** 31 - 1 });
  } catch (error) {
    await remove();
    throw error;
  }
  return { path, [Symbol.asyncDispose]: remove };
}
