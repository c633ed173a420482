import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import { attachmentPath, originalFolder, PORTION } from "../../core/inbox/attachments.ts";
import { portionOf, READ_ON_TOOL } from "../../core/inbox/envelope.ts";
import { type Call, turnTool } from "../../core/tool.ts";
import { dismissHelpers } from "../../lib/contents/helpers.ts";
import { seldom } from "../../lib/json-schema.ts";
import { explain } from "../../lib/problem.ts";
import type { ImageFile } from "../../pi/tools.ts";

/** Lets any agent read on in a file that was sent in its conversation, or see its pictures, with no need for the workspace. */
export default function attachments({ config, attachments }: Core<"chat">): Feature<"tools" | "process"> {
  async function pictureOf(id: string, picture: number, { turn, signal }: Call): Promise<ImageFile> {
    const scope = turn.conversation.id;
    const folder = join(config.dataDir, originalFolder(scope, id));
    const [name] = await readdir(folder).catch(() => []);
    if (!name) throw new Error("No file with pictures has that id in this conversation.");
    const { contentsOf } = await import("../../lib/contents/contents.ts");
    const contents = await contentsOf({ path: join(folder, name), name, picture }, { signal, scope }).catch(
      (cause: unknown) => {
        throw new Error(`The picture was not shown, because ${explain(cause)}.`, { cause });
      },
    );
    if (contents.kind !== "image") throw new Error("That file has no pictures.");
    return attachments.keepImage(scope, `picture ${picture}`, contents);
  }

  const attachmentRead = turnTool({
    name: READ_ON_TOOL,
    description: "Read on in an attached file.",
    parameters: z.object({
      id: z.string().regex(/^[\w-]+$/),
      offset: z.number().optional(),
      picture: seldom(z.number().optional()),
    }),
    tier: "member",
    async run({ id, offset = 0, picture }, call) {
      if (picture) return { text: `Picture ${picture}:`, images: [await pictureOf(id, picture, call)] };
      if (offset < 0) throw new Error("offset counts characters from 0.");
      const { turn, room } = call;
      const path = join(config.dataDir, `${attachmentPath(turn.conversation.id, id)}.txt`);
      const text = await readFile(path, "utf8").catch((cause: unknown) => {
        throw new Error("No file that was cut has that id in this conversation.", { cause });
      });
      const portion = portionOf(text, { id, length: text.length }, Math.floor(offset), Math.min(room, PORTION));
      return portion || `The file ends at character ${text.length}.`;
    },
  });
  return { name: "attachments", tools: [attachmentRead], close: dismissHelpers };
}
