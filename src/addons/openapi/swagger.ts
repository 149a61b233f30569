import { upgradeFromTwoToThree } from "@scalar/openapi-upgrader/2.0-to-3.0";
import type { JsonObject } from "../../kit/mod.ts";
import { arrayOf, objectOf } from "./document.ts";

const STYLES: JsonObject = { ssv: "spaceDelimited", tsv: "tabDelimited", pipes: "pipeDelimited" };
const LOOPBACK = /^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/;

/** Swagger 2 as OpenAPI 3, with what the library would lose or get wrong put right. */
export function upgrade(original: JsonObject, url?: URL): JsonObject {
  // An unquoted 2.0 in YAML is a number. The copy is because the upgrade works in place.
  const swagger: JsonObject = { ...structuredClone(original), swagger: "2.0" };
  swagger.schemes = [schemeOf(swagger, url)];
  const inline = partsOf(swagger).flatMap(({ parameters }) => arrayOf(parameters));
  for (const one of [...Object.values(objectOf(swagger.parameters)), ...inline].map(objectOf)) {
    if (one.type !== "array") continue;
    const style = STYLES[String(one.collectionFormat ??= "csv")];
    if (style) Object.assign(one, { style, explode: false });
  }

  const document: JsonObject = upgradeFromTwoToThree(swagger);
  const shared = Object.values(objectOf(objectOf(document.components).requestBodies));
  const own = partsOf(document).map(({ requestBody }) => requestBody);
  for (const body of [...shared, ...own].map(objectOf)) {
    const [type, media] = Object.entries(objectOf(body.content))[0] ?? [];
    const { required } = objectOf(objectOf(media).schema);
    if (/form-(data|urlencoded)$/.test(type ?? "") && arrayOf(required).length > 0) {
      body.required = true;
    }
  }
  return document;
}

/** The library takes the first scheme, or else http, which would send credentials in the clear. */
function schemeOf({ schemes, host }: JsonObject, url?: URL): unknown {
  const offered = arrayOf(schemes);
  if (offered.length > 0) return offered.includes("https") ? "https" : offered[0];
  if (url && url.protocol !== "file:") return url.protocol.slice(0, -1);
  return LOOPBACK.test(String(host)) ? "http" : "https";
}

/** The path items and their operations. */
function partsOf({ paths }: JsonObject): JsonObject[] {
  return Object.values(objectOf(paths)).map(objectOf)
    .flatMap((item) => [item, ...Object.values(item).map(objectOf)]);
}
