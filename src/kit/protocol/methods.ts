import type { Era } from "../call/client.ts";
import type { Ending } from "../call/outcome.ts";
import type { MaybePromise } from "../maybe-promise.ts";
import type { Runtime } from "../runtime.ts";
import type { Request } from "./envelope.ts";
import {
  callTool,
  complete,
  getPrompt,
  list,
  listResources,
  type PreparedList,
  readResource,
} from "./feature-methods.ts";
import { discover, initialize, setLogLevel } from "./lifecycle.ts";
import { listen, subscribe, unsubscribe } from "./subscribe.ts";
import { cancelTask, getTask, updateTask } from "./task-methods.ts";

export interface Method {
  serve(runtime: Runtime, request: Request): MaybePromise<Ending | PreparedList>;
  /** The one era that has this method. */
  era?: Era;
  /** On 2026, its result carries cache hints. */
  cacheable?: true;
}

/** Every request that the server takes. */
export const METHODS: ReadonlyMap<string, Method> = new Map<string, Method>([
  ["tools/call", { serve: callTool }],
  ["tools/list", { serve: list("tools"), cacheable: true }],
  ["prompts/get", { serve: getPrompt }],
  ["prompts/list", { serve: list("prompts"), cacheable: true }],
  ["resources/read", { serve: readResource, cacheable: true }],
  ["resources/list", { serve: listResources, cacheable: true }],
  ["resources/templates/list", { serve: list("resourceTemplates"), cacheable: true }],
  ["completion/complete", { serve: complete }],

  ["initialize", { serve: initialize, era: "2025" }],
  ["ping", { serve: () => ({ result: {} }), era: "2025" }],
  ["logging/setLevel", { serve: setLogLevel, era: "2025" }],
  ["resources/subscribe", { serve: subscribe, era: "2025" }],
  ["resources/unsubscribe", { serve: unsubscribe, era: "2025" }],

  ["server/discover", { serve: discover, era: "2026", cacheable: true }],
  ["subscriptions/listen", { serve: listen, era: "2026" }],
  ["tasks/get", { serve: getTask, era: "2026" }],
  ["tasks/update", { serve: updateTask, era: "2026" }],
  ["tasks/cancel", { serve: cancelTask, era: "2026" }],
]);
