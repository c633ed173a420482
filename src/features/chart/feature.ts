import { z } from "zod";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import { turnTool } from "../../core/tool.ts";
import { explain } from "../../lib/problem.ts";
import { plain } from "../../lib/text/fence.ts";
import { brief, small } from "../../lib/text/words.ts";

const LONGEST_SPEC = 1_000_000;

export default function chart({ outbox, secrets }: Core<"chat">): Feature<"tools"> {
  const tool = turnTool({
    name: "chart",
    description: "Post a chart here. spec is Vega-Lite JSON with inline data.values.",
    // As text, since some providers take no object whose keys are open.
    parameters: z.object({ spec: z.string() }),
    tier: "member",
    effects: { counted: ["drew", "chart"] },
    async run({ spec }, { agent, turn, key, signal, commit }) {
      const json = secrets.redact(spec);
      const { make } = await import("../../lib/contents/contents.ts");
      try {
        if (json.length > LONGEST_SPEC)
          throw new Error(`it has over ${LONGEST_SPEC} characters; sum the rows up first`);
        const title = titleOf(json);
        const { bytes, warnings = [] } = await make("chart", json, { signal, scope: turn.conversation.id });
        const post = { speaker: agent, text: small(plain(brief(title, 200))), file: { name: "chart.png", bytes } };
        return await commit(async () => {
          await outbox.say(`file/${key}`, turn.conversation.id, post);
          return ["Posted.", ...warnings.slice(0, 20).map((warning) => `Warning: ${warning}`)].join("\n");
        });
      } catch (cause) {
        throw new Error(`No chart was posted, because ${explain(cause)}.`, { cause });
      }
    },
  });
  return { name: "chart", tools: [tool] };
}

function titleOf(json: string): string {
  try {
    const { title } = JSON.parse(json);
    return [title?.text ?? title ?? []].flat().join(" ").trim() || "Chart";
  } catch (cause) {
    throw new Error(`the spec is not a JSON object (${explain(cause)})`, { cause });
  }
}
