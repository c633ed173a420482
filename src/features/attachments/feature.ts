import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import type { Basics } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import { attachmentPath, PORTION } from "../../core/inbox/attachments.ts";
import { portionOf, READ_ON_TOOL } from "../../core/inbox/envelope.ts";
import { turnTool } from "../../core/tool.ts";
import { dismissHelpers } from "../../lib/contents/helpers.ts";

/** Lets any agent read on in a long file that was sent in its conversation, with no need for the workspace. */
export default function attachments({ config }: Basics): Feature<"tools" | "process"> {
  const attachmentRead = turnTool({
    name: READ_ON_TOOL,
    description: "Read on in an attached file that was cut.",
    parameters: z.object({ id: z.string().regex(/^[\w-]+$/), offset: z.number().min(0) }),
    tier: "member",
    async run({ id, offset }, { turn, room }) {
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
