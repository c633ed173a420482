import { hash } from "node:crypto";
import { z } from "zod";
import type { Config } from "../../config/schema.ts";
import { changeFile } from "../../core/changes.ts";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import { turnTool } from "../../core/tool.ts";
import { billingOf } from "../../core/turn/billing.ts";
import { type Check, check } from "../../lib/check.ts";
import { Workspace } from "../../lib/files/confined.ts";
import { plain } from "../../lib/text/fence.ts";
import { brief, small } from "../../lib/text/words.ts";
import { MINUTE } from "../../lib/time.ts";
import { imageModel } from "../../pi/logins.ts";
import { Models } from "../../pi/models.ts";

export async function* checks(config: Config): AsyncGenerator<Check> {
  const { model } = config.images;
  if (!model) return;
  yield await check("images", async () => {
    imageModel(await Models.open(config.agentDir, { readOnly: true, config }), model);
    return model;
  });
}

export default function images(core: Core<"chat" | "workspace" | "models">): Feature<"tools"> {
  const { config, calls, outbox, secrets } = core;
  const { model } = config.images;
  if (!model) return { name: "images" };
  const generate = turnTool({
    name: "image_generate",
    description: "Make a picture and post it here.",
    parameters: z.object({ prompt: z.string().trim().min(1).max(10_000) }),
    tier: "admin",
    effects: { counted: ["made", "picture"] },
    async run({ prompt }, { agent, person, turn, key, approved, signal, commit }) {
      const billing = billingOf(turn, "image", agent);
      const said = secrets.redact(prompt);
      const { bytes, mimeType } = await calls.paint({ model, billing, timeoutMs: 5 * MINUTE, signal }, said);
      const name = `image-${hash("sha256", key).slice(0, 8)}.${/\/(\w+)/.exec(mimeType)?.[1] ?? "png"}`;
      // As with attachments, only the owner's go in the workspace.
      const copy = person.tier === "owner" ? `images/${name}` : undefined;
      const { workDir } = core.workspaces.of(turn.conversation.scope);
      if (copy) await changeFile(core, { turn, approved }, copy, () => new Workspace(workDir).write(copy, bytes));
      const post = { speaker: agent, text: small(plain(brief(said, 200))), file: { name, bytes } };
      return commit(async () => {
        await outbox.say(`file/${key}`, turn.conversation.id, post);
        return copy ? `Posted. A copy is in the workspace: ${copy}` : "Posted.";
      });
    },
  });
  return { name: "images", tools: [generate] };
}
