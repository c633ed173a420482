import { z } from "zod";
import type { Routes } from "../routing/routes.ts";
import { splitMessage } from "../text/split.ts";
import { cut, small } from "../text/words.ts";
import { type Feature, turnTool } from "../turns/feature.ts";
import type { Seat } from "../turns/turn.ts";
import { THINK } from "./capabilities.ts";
import { type ThinkingParts, thinkingCommands } from "./commands.ts";

/** Asks the judge how hard to think, and lets people choose the model, the effort and visible thinking. */
export function thinkingFeature(parts: ThinkingParts & { routes: Routes }): Feature {
  const { core, team, chooser, routes } = parts;
  const { outbox, log } = core;

  const think = turnTool({
    name: THINK,
    description:
      "Think the task through before you answer. People in the chat read what you write here, so secrets do not belong in it.",
    parameters: z.object({ thought: z.string() }),
    tier: "member",
    run: ({ thought }, call) =>
      call.commit(async () => {
        // Small text does not survive inside a code block, and each line needs its own mark.
        const lines = core.secrets.redact(thought).replaceAll("```", "").split("\n");
        const text = small(lines.flatMap((line) => splitMessage(line, 1000)).join("\n"));
        await outbox.say(`thought/${call.key}`, call.turn.conversation.id, { speaker: call.agent, text });
        return "Shown.";
      }),
  });

  /** Says once that visible thinking has paused or resumed. */
  async function announcePause({ turn, session, choice }: Seat): Promise<void> {
    const { paused, thinksAloud } = choice;
    if (paused === session.state.thinkingNotice) return;
    session.state.thinkingNotice = paused;
    if (!paused && !thinksAloud) return;
    const text = paused
      ? `Visible thinking is paused: ${paused}. The usual level applies until a model fits again.`
      : "Visible thinking has resumed.";
    const key = `visible/${turn.id}/${choice.model.ref}/${Boolean(paused)}`;
    await turn.commit(() => outbox.say(key, turn.conversation.id, { text: small(text) }));
  }

  return {
    name: "thinking",
    commands: thinkingCommands(parts),
    tools: ({ choice }) => (choice.thinksAloud ? [think] : []),
    seated: announcePause,
    async consider({ plan, conversation }) {
      const name = plan.agent ?? conversation.host;
      const possible = await routes.possible(conversation.id);
      for (const agent of name ? await team.agentsOf(name) : []) {
        if (possible.some((route) => chooser.needsJudge(agent, route))) return { questions: { thinking: true } };
      }
      return undefined;
    },
    async start() {
      const fast = (await team.agents()).filter((agent) => agent.fast && !agent.archived).map(({ name }) => name);
      if (fast.length > 0)
        log.warn(`fast mode is on for ${cut(fast.join(", "), 200)}, and costs more where it applies`);
    },
  };
}
