import { z } from "zod";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import { THINK } from "../../core/models/capabilities.ts";
import type { Attempt, Outcome, Turn } from "../../core/records/turn.ts";
import { type TurnTool, turnTool } from "../../core/tool.ts";
import { plain } from "../../lib/text/fence.ts";
import { splitMessage } from "../../lib/text/split.ts";
import { small } from "../../lib/text/words.ts";

declare module "../../core/records/sessions.ts" {
  interface SessionState {
    /** What people were last told about visible thinking, so that they are told once. */
    thinkingNotice?: string;
  }
}

/** Well within a message, so that no line is split again and loses its mark. */
const LONGEST_LINE = 1000;

/** Offers the think tool, and tells people whenever visible thinking does not do what its setting says. */
export function visibleThinking(core: Core<"chat">): Pick<Feature, "tools" | "finish"> {
  const { outbox } = core;
  const think = thinkTool(core);
  /** The attempt from which each turn's first request went out. */
  const firstAttempts = new WeakMap<Turn, Attempt>();

  /** Says once that visible thinking has paused or resumed. */
  async function announcePause({ turn, session, choice }: Attempt): Promise<void> {
    const { paused, thinksAloud } = choice;
    if (paused === session.state.thinkingNotice) return;
    session.state.thinkingNotice = paused;
    if (!paused && !thinksAloud) return;
    const text = paused
      ? `Visible thinking is paused: ${paused}. The usual level applies until a model fits again.`
      : "Visible thinking has resumed.";
    const key = `visible/${turn.id}/${choice.model.ref}/${Boolean(paused)}`;
    await turn.commit(() => outbox.say(key, turn.conversation.id, { text: small(text), silent: true }));
  }

  /** An endpoint may accept `tool_choice` and ignore it. That is said once for each transcript and model. */
  async function admitUnforced(turn: Turn, { kind }: Outcome): Promise<void> {
    const attempt = firstAttempts.get(turn);
    if (!attempt?.choice.forceTool || (kind !== "answered" && kind !== "waiting")) return;
    if (turn.trace.tools.some(({ name }) => name === THINK)) return;
    const { ref } = attempt.choice.model;
    const text = `${plain(ref)} gave no thought, although the request demanded one. Hard mode is not enforced on it.`;
    await outbox.sayOnce(`unforced/${attempt.session.id}/${ref}`, turn.conversation.id, { text: small(text) });
  }

  return {
    async tools(attempt) {
      if (!attempt) return [think];
      if (attempt.turn.trace.tools.length === 0) firstAttempts.set(attempt.turn, attempt);
      await announcePause(attempt);
      return attempt.choice.thinksAloud ? [think] : [];
    },
    finish: admitUnforced,
  };
}

function thinkTool({ outbox, secrets }: Core<"chat">): TurnTool {
  return turnTool({
    name: THINK,
    description:
      "Think the task through before you answer. People in the chat read what you write here, so secrets do not belong in it.",
    parameters: z.object({ thought: z.string() }),
    tier: "member",
    everyday: true,
    effects: { changes: "nothing", counted: false, ownNotes: true },
    run: ({ thought }, call) =>
      call.commit(async () => {
        // Small text does not survive inside a code block, and each line needs its own mark.
        const lines = secrets.redact(thought.replaceAll("```", "")).split("\n");
        const text = small(lines.flatMap((line) => splitMessage(line, LONGEST_LINE)).join("\n"));
        await outbox.say(`thought/${call.key}`, call.turn.conversation.id, { speaker: call.agent, text, silent: true });
        return "Shown.";
      }),
  });
}
