/**
 * What an author needs to write a server. Add-ons are built on this module alone.
 *
 * @module
 */
export type { Abilities, LogLevel } from "./call/client.ts";
export type { Context, StepInfo, StepOptions } from "./call/context.ts";
export { RpcError, ToolError } from "./errors.ts";
export type { Access, Caller } from "./features/access.ts";
export {
  audio,
  type Content,
  embedded,
  image,
  link,
  type RawResult,
  rawResult,
} from "./features/content.ts";
export type { Enabled, FeatureOptions, Listing } from "./features/handler.ts";
export { type Prompt, prompt, type PromptOptions } from "./features/prompt.ts";
export { type Resource, resource, type ResourceOptions } from "./features/resource.ts";
export { type Schedule, schedule } from "./features/schedule.ts";
export { defineServer, type Feature, type Features, type Server } from "./features/server.ts";
export { type Service, service, type Use } from "./features/service.ts";
export { type Setting, setting } from "./features/setting.ts";
export { type Command, type Source, source, type SourceContext } from "./features/source.ts";
export { type Tool, tool, type ToolOptions } from "./features/tool.ts";
export type { UiOptions } from "./features/ui.ts";
export type { JsonSchema } from "./schema/json-schema.ts";
export type { Schema } from "./schema/schema.ts";
export type { Space } from "./store/space.ts";

export * from "./for-addons.ts";
