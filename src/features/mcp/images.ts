import type { Call } from "../../core/feature.ts";
import type { Attachments } from "../../core/inbox/attachments.ts";
import { explain } from "../../lib/problem.ts";
import type { ImageFile } from "../../pi/assignment.ts";
import type { McpResult } from "../../pi/mcp.ts";
import type { ToolOutcome } from "../../pi/tools.ts";

const MOST_IMAGES = 8;

/** A result's pictures are read as attached ones are. One that cannot be is named, and the call still counts. */
export async function withImages(
  { pictures = [], ...result }: McpResult,
  { turn, signal }: Call,
  attachments: Attachments,
): Promise<ToolOutcome> {
  if (pictures.length === 0) return result;
  const { contentsOfBytes } = await import("../../lib/contents/contents.ts");
  const lines = [result.text];
  const images: ImageFile[] = [];
  for (const [index, bytes] of pictures.slice(0, MOST_IMAGES).entries()) {
    const name = String(index + 1);
    try {
      const contents = await contentsOfBytes(name, bytes, { signal, scope: turn.conversation.id });
      if (contents.kind !== "image") throw new Error("it is no PNG, JPEG, GIF or WebP");
      images.push(await attachments.keepImage(turn.conversation.id, name, contents));
    } catch (error) {
      lines.push(`[Image ${name} was left out, because ${explain(error)}.]`);
    }
  }
  if (pictures.length > MOST_IMAGES) lines.push(`[Of ${pictures.length} images, the first ${MOST_IMAGES} are shown.]`);
  return { ...result, text: lines.filter(Boolean).join("\n"), images };
}
