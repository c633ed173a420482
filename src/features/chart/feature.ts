import { z } from "zod";
import { changeFile } from "../../core/changes.ts";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import { turnTool } from "../../core/tool.ts";
import { workspaceFor } from "../../core/workspace-access.ts";
import { explain } from "../../lib/problem.ts";
import { plain } from "../../lib/text/fence.ts";
import { brief, small } from "../../lib/text/words.ts";

const LONGEST_SPEC = 1_000_000;

export default function chart(core: Core<"chat" | "workspace" | "team">): Feature<"tools"> {
  const { outbox, secrets } = core;
  const tool = turnTool({
    name: "chart",
    description: "Post a Vega-Lite chart. data.url may be a workspace file; path saves a PNG.",
    // As text, since some providers take no object whose keys are open.
    parameters: z.object({ spec: z.string(), path: z.string().optional() }),
    aliases: { file_path: "path", output: "path", output_path: "path", save_as: "path" },
    tier: "member",
    effects: { counted: ["drew", "chart"] },
    async run({ spec, path }, call) {
      const { agent, turn, key, signal, commit } = call;
      const text = secrets.redact(spec);
      const [{ make }, { pack, resultOf }, { dataFiles }] = await Promise.all([
        import("../../lib/contents/contents.ts"),
        import("../../lib/contents/products/product.ts"),
        import("./files.ts"),
      ]);
      try {
        if (text.length > LONGEST_SPEC)
          throw new Error(`it has over ${LONGEST_SPEC} characters; put the rows in a file, or sum them up first`);
        if (path && !/\.png$/i.test(path)) throw new Error("its picture is a PNG, so path must end in .png");
        const parsed = specIn(text);
        const target = path && (await workspaceFor(core, call, "give no path"));
        const reading = { signal, scope: turn.conversation.id };
        const made = await make("chart", pack({ text, files: await dataFiles(core, call, parsed, reading) }), reading);
        const { bytes } = made;
        if (target) await changeFile(core, call, path, () => target.write(path, bytes));
        const caption = small(plain(brief(titleOf(parsed), 200)));
        const post = { speaker: agent, text: caption, file: { name: "chart.png", bytes } };
        return await commit(async () => {
          await outbox.say(`file/${key}`, turn.conversation.id, post);
          return resultOf(path ? `Posted, and saved as ${path}.` : "Posted.", made);
        });
      } catch (cause) {
        throw new Error(`No chart was posted, because ${explain(cause).replace(/\.$/, "")}.`, { cause });
      }
    },
  });
  return { name: "chart", tools: [tool] };
}

function specIn(json: string): Record<string, unknown> {
  try {
    return { ...JSON.parse(json) };
  } catch (cause) {
    throw new Error(`the spec is not a JSON object (${explain(cause)})`, { cause });
  }
}

function titleOf({ title }: Record<string, unknown>): string {
  return [(title as { text?: unknown } | undefined)?.text ?? title ?? []].flat().join(" ").trim() || "Chart";
}
