import { SetupError } from "../errors.ts";

/** The layout of keys and records. Raise it, with a migration, when old data would be misread. */
export const FORMAT_VERSION = 1;
export const FORMAT_KEY = "format";
/** Stands in place of the version until an import is complete. */
export const IMPORTING = "importing";

/** Throws unless this version of the server can read data of the given format. */
export function checkFormat(format: unknown): void {
  if (format === IMPORTING) {
    throw new SetupError(
      "An import into this store has not finished. Wait for it, or run store import again.",
    );
  }
  if (Number(format) <= FORMAT_VERSION) return;
  throw new SetupError(
    `The data has format ${format}, and this server reads up to ${FORMAT_VERSION}. ` +
      "Run a newer version of the server.",
  );
}
