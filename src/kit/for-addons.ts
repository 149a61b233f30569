// What the add-ons share with the kit and with each other. An author's features need none of it.
export { messageOf, SetupError } from "./errors.ts";
export { exactJson, parseExactly } from "./exact-json.ts";
export { flatten } from "./features/server.ts";
export { SERVER_ID, TRAIL } from "./features/source.ts";
export { type ApiReply, apiResult, callApi } from "./fetch/api-call.ts";
export { pathSegment } from "./fetch/path-segment.ts";
export { isObject, type JsonObject, preview } from "./json.ts";
export { PROJECT_URL } from "./project-url.ts";
export { isPattern } from "./schema/json-schema.ts";
export { isSecretName, maskKnown } from "./secrets.ts";
export { extendTrail, LoopError, trailOf } from "./trail.ts";
export { waitOrAbort } from "./wait-or-abort.ts";
