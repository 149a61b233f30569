import { createHash } from "node:crypto";
import type { ContentBlock } from "@modelcontextprotocol/client";

const MAX_TOOL_NAME = 64;
const MAX_NAME = 512;

/** Turns an upstream's names and URIs into this server's. With no prefix, they stay as they are. */
export class Prefix {
  /** What is put before every URI. */
  readonly scheme: string;
  #start: string;

  constructor(text = "") {
    const stem = text.replace(/[-_]+$/, "");
    this.#start = stem && stem === text ? `${text}_` : text;
    this.scheme = stem && `${stem.toLowerCase().replaceAll("_", "-")}+`;
  }

  // A loop through a proxy that drops `_meta` leaves no trail, but makes names longer on each
  // round. So this method and the next refuse to let them grow for ever.
  name(name: string): string {
    if (name.length > MAX_NAME) throw new Error("Its name is too long.");
    return this.#start + name;
  }

  /** A name that model APIs accept. A hash keeps it apart if it was cut, or has a lookalike. */
  toolName(name: string, hasLookalike: boolean): string {
    const whole = this.name(plainName(name));
    if (whole.length <= MAX_TOOL_NAME && !(hasLookalike && plainName(name) !== name)) return whole;
    if (/^.{55}-[\da-f]{8}$/.test(name)) throw new Error("Its name has been shortened before.");
    return `${whole.slice(0, 55)}-${createHash("sha256").update(name).digest("hex").slice(0, 8)}`;
  }

  uri(uri: string): string {
    return this.scheme + uri;
  }

  /** An MCP App calls its tools by their first names, so under a prefix it is left out. */
  meta(meta: Record<string, unknown> = {}): Record<string, unknown> {
    if (!this.scheme) return meta;
    const ui = meta.ui && { ...meta.ui, resourceUri: undefined };
    return { ...meta, ui, "ui/resourceUri": undefined };
  }

  block(block: ContentBlock): ContentBlock {
    if (block.type === "resource") {
      return { ...block, resource: { ...block.resource, uri: this.uri(block.resource.uri) } };
    }
    // A client opens a link to the web by itself.
    if (block.type !== "resource_link" || /^https?:/i.test(block.uri)) return block;
    return { ...block, uri: this.uri(block.uri) };
  }
}

export function plainName(name: string): string {
  return name.replace(/[^\w-]/g, "_");
}
