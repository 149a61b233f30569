const [outside, inside] = import.meta.url.split("/node_modules/");

/** The project's folder, whether the kit is a part of it or is installed in it as a package. */
export const PROJECT_URL: URL = inside
  ? new URL(`${outside}/`)
  : new URL("../../", import.meta.url);
