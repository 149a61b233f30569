import type { Context } from "../call/context.ts";
import { ErrorCode, RpcError, SetupError } from "../errors.ts";
import { preview } from "../json.ts";
import type { MaybePromise } from "../maybe-promise.ts";
import { type UriParams, type UriTemplate, uriTemplate } from "../schema/uri-template.ts";
import { type Completer, completionHandler } from "./completion.ts";
import { RawResult, resourceContents } from "./content.ts";
import {
  checkOptions,
  commonListing,
  type FeatureOptions,
  type Handler,
  type Listing,
} from "./handler.ts";

const ENTRY_FIELDS = new Set(
  "uri name title description mimeType size icons annotations _meta".split(" "),
);

/** Some of a template's instances. With a `nextCursor`, the client may ask for more. */
export interface ResourcePage {
  resources: { uri: string; name: string; description?: string; mimeType?: string }[];
  nextCursor?: string;
}

export interface ResourceOptions<Uri extends string> extends FeatureOptions {
  /** One URI, or a template: `notes://{id}`, `file:///{+path}`, `search://all{?query}`. */
  uri: Uri;
  mimeType?: string;
  /** Returns text, bytes or JSON, or `undefined` for "not found". */
  read(params: UriParams<Uri>, ctx: Context): unknown;
  /** Lists the template's instances for this caller. */
  list?(cursor: string | undefined, ctx: Context): MaybePromise<ResourcePage>;
  /** Suggestions, by variable. */
  complete?: { [Name in keyof UriParams<Uri>]?: Completer };
}

export interface Resource extends Handler {
  readonly kind: "resource";
  readonly uri: string;
  readonly template?: UriTemplate;
  readonly listing: Listing;
  readonly completion?: Handler;
  readonly instances?: Handler;
}

/**
 * Defines data that a client can read by URI.
 *
 * @example
 * ```ts
 * const note = resource({
 *   uri: "notes://{id}",
 *   name: "note",
 *   description: "One of your notes.",
 *   access: "open",
 *   read: ({ id }, ctx) => ctx.store.get(`note/${id}`),
 * });
 * ```
 */
export function resource<const Uri extends string>(options: ResourceOptions<Uri>): Resource {
  const label = checkOptions("resource", options, options.read);
  const { uri, mimeType, meta, list, complete } = options;
  if (!/^[a-z][a-z\d+.-]*:\S+$/i.test(uri)) {
    throw new SetupError(`The ${label} needs a uri with a scheme, such as "notes://all".`);
  }
  const template = /[{}]/.test(uri) ? uriTemplate(uri) : undefined;
  return {
    ...options,
    kind: "resource",
    template,
    listing: { ...commonListing(options), [template ? "uriTemplate" : "uri"]: uri, mimeType },
    completion: complete && completionHandler("resource", options, complete),
    instances: list && {
      ...options,
      kind: "resource",
      parse: (cursor) => cursor,
      run: list,
      // Many APIs end a list with an empty cursor or `null`, which would start it again.
      render: ({ resources, nextCursor }: ResourcePage) => ({
        resources: resources.map(toEntry),
        nextCursor: nextCursor || undefined,
      }),
    },
    parse: (asked: string) => template?.match(asked) ?? {},
    run: options.read,
    render(body, asked: string) {
      if (body instanceof RawResult) return body.result;
      if (body === undefined) throw unknownResource(asked);
      // Hosts differ in whether they read `_meta` from the list or from the contents.
      return { contents: [{ ...resourceContents(asked, body, mimeType), _meta: meta }] };
    },
  };
}

export function unknownResource(uri: string): RpcError {
  return new RpcError(ErrorCode.unknownResource, `Resource not found: ${preview(uri)}`, { uri });
}

/** Only the fields that the protocol has for a resource, as the entry may be a database's row. */
function toEntry(row: object): object {
  return Object.fromEntries(
    Object.entries(row).filter(([name, value]) => ENTRY_FIELDS.has(name) && value !== null),
  );
}
