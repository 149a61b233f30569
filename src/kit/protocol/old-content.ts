import type { ContentBlock } from "@modelcontextprotocol/client";
import type { Ending } from "../call/outcome.ts";

/** The protocol versions that brought each of the later content types. */
const AUDIO_SINCE = "2025-03-26";
export const LINKS_SINCE = "2025-06-18";

/** A result for a client of an older `version`, which rejects all of it for one unknown type. */
export function withOldContent(ending: Ending, version: string): Ending {
  if (version >= LINKS_SINCE || "error" in ending) return ending;
  const older = (block: ContentBlock): ContentBlock => {
    if (block.type === "resource_link") {
      const about = [block.name, block.description].filter((text) => text && text !== block.uri);
      return { type: "text", text: [`Resource ${block.uri}`, ...about].join(": ") };
    }
    if (block.type !== "audio" || version >= AUDIO_SINCE) return block;
    const resource = { uri: "audio://result", mimeType: block.mimeType, blob: block.data };
    return { type: "resource", resource };
  };
  const { content, messages } = ending.result;
  const result = { ...ending.result };
  if (Array.isArray(content)) result.content = content.map(older);
  if (Array.isArray(messages)) {
    result.messages = messages.map((message) => ({ ...message, content: older(message.content) }));
  }
  return { result };
}
