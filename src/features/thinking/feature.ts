import { z } from "zod";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import type { Input } from "../../core/inbox/input.ts";
import type { Evaluation } from "../../core/judge/question.ts";
import { JUDGED_LEVELS, LEVEL_QUESTION } from "../../core/models/level-question.ts";
import { cut } from "../../lib/text/words.ts";
import { thinkingCommands } from "./commands.ts";
import { visibleThinking } from "./visible.ts";

const GO_ON = "continue|go on|carry on|keep going|keep on|proceed|resume|more|and then";
const CONTINUATION = new RegExp(`^(?:(?:ok|okay|yes|please)[,.]? )*(?:${GO_ON})(?:,? please)?[.!…]*$`, "i");

/** Asks the judge how hard to think, and lets people choose the model, the effort and visible thinking. */
export default function thinking(
  core: Core<"chat" | "turns" | "team" | "models">,
): Feature<"plan" | "tools" | "end" | "chat" | "process"> {
  const { team, chooser, sessions } = core;
  return {
    name: "thinking",
    forGuests: ["consider"],
    commands: thinkingCommands(core),
    ...visibleThinking(core),
    async consider({ plan, conversation, inputs }) {
      const name = plan.agent ?? conversation.host;
      for (const agent of name ? await team.agentsOf(name) : []) {
        const [session] = await sessions.live(conversation.id, agent.name);
        const previous = session?.state.level;
        if (previous && inputs.every(isContinuation)) continue;
        if (await chooser.needsJudge(agent, conversation.id, previous)) return { questions: [LEVEL_QUESTION] };
      }
      return undefined;
    },
    async start() {
      const fast = (await team.agents()).filter((agent) => agent.fast && !agent.archived);
      const names = cut(fast.map(({ name }) => name).join(", "), 200);
      if (names) core.log.warn(`fast mode is on for ${names}, and costs more where it applies`);
    },
  };
}

/** Whether a message asks for more of the same work, and says nothing else. */
function isContinuation({ kind, text, enclosures = [] }: Pick<Input, "kind" | "text" | "enclosures">): boolean {
  return kind === "message" && enclosures.length === 0 && CONTINUATION.test(text.trim());
}

export const evaluation: Evaluation = {
  form: "{message, expected}",
  marks: [],
  read(line) {
    const levels = z.array(z.enum(Object.keys(JUDGED_LEVELS))).min(1);
    const { message, expected } = z.object({ message: z.string(), expected: levels }).parse(line);
    return {
      kind: expected.join("/"),
      matter: { message, questions: [LEVEL_QUESTION] },
      score: ({ thinking }, threshold) => ({
        settled: thinking !== undefined && thinking.confidence >= threshold,
        right: expected.includes(thinking?.level ?? ""),
      }),
    };
  },
};
