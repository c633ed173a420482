import type { Trigger } from "../../config/schema.ts";
import type { Conversation } from "../../core/chat/conversations.ts";
import type { ChatMessage } from "../../core/chat/surface.ts";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import { type Enclosure, messageKey } from "../../core/inbox/input.ts";
import type { Outcome, Turn } from "../../core/records/turn.ts";
import { count } from "../../lib/text/words.ts";
import { MINUTE } from "../../lib/time.ts";
import { Setting } from "../../store/settings.ts";
import { takeEvent } from "./events.ts";

declare module "../../core/inbox/input.ts" {
  interface RequestContext {
    /** The conversation in which another bot's post began the work. */
    overheardIn?: string;
  }
}

/** How an agent and the bots in its channel have been taking turns. */
interface Exchange {
  /** The agent's answers in a row, with no pause and no person in between. */
  answers: number;
  lastAt: number;
  /** Posts that the agent has not been given. */
  skipped: number;
}

const MOST_ANSWERS = 8;
const PAUSE_MINUTES = 10;

/** Posts by listed bots and webhooks. A bot may answer the agent's answer, so a long exchange is broken off. */
export function botPosts(core: Core<"chat" | "team">): Pick<Feature, "overheard" | "finish"> {
  const { config, store, inbox, alerts, clock } = core;

  async function overheard(conversation: Conversation, { id, author, text }: ChatMessage): Promise<void> {
    const [name, trigger] = triggersIn(conversation).find(([, { from }]) => from.includes(author.id)) ?? [];
    if (!name || !trigger || !text.trim()) return;
    await update(conversation.id, async (exchange) => {
      const key = messageKey(id);
      if (await inbox.find(key)) return exchange;
      const skipped = { ...exchange, skipped: exchange.skipped + 1 };
      if (exchange.answers >= MOST_ANSWERS) {
        // Not in the channel, where a notice would be one more post for the other bot to answer.
        await alerts.daily(
          `trigger/${name}/exchange`,
          `${trigger.agent} has answered other bots ${MOST_ANSWERS} times in a row, so the trigger ${name} passes their posts over for ${PAUSE_MINUTES} minutes, or until a person writes in its channel.`,
        );
        return skipped;
      }
      const missed = `Before this, the bot passed over ${count(exchange.skipped, "post")}. channel_read shows them.`;
      const enclosures: Enclosure[] = exchange.skipped > 0 ? [{ kind: "note", label: "skipped", text: missed }] : [];
      const event = {
        key,
        message: id,
        text: `${author.name}: ${text}`,
        enclosures,
        context: { overheardIn: conversation.id },
      };
      return (await takeEvent(core, name, trigger, event)) ? skipped : { ...exchange, skipped: 0 };
    });
  }

  async function countAnswer(
    { conversation, inputs, plan, trace }: Turn,
    { kind, answer, notice }: Outcome,
  ): Promise<void> {
    const { overheardIn } = plan.context;
    // A tool may post too: a card, a file, a request to a teammate.
    const mayHavePosted = kind !== "skipped" && Boolean(answer || notice || trace.tools.length > 0);
    if (inputs[0].kind === "message" && triggersIn(conversation).length > 0) {
      await update(conversation.id, async (exchange) => ({ ...exchange, answers: 0 }));
    } else if (overheardIn && mayHavePosted) {
      const lastAt = clock();
      await update(overheardIn, async (exchange) => ({ ...exchange, answers: exchange.answers + 1, lastAt }));
    }
  }

  function triggersIn({ kind, host }: Conversation): [string, Trigger][] {
    const all = kind === "home" ? Object.entries(config.triggers) : [];
    return all.filter(([, { agent, from }]) => agent === host && from.length > 0);
  }

  function update(conversation: string, change: (exchange: Exchange) => Promise<Exchange>): Promise<void> {
    const key = `exchange/${conversation}`;
    const stored = new Setting<Exchange>(store, key);
    return store.exclusively(key, async () => {
      const exchange = (await stored.get()) ?? { answers: 0, lastAt: 0, skipped: 0 };
      const hasPaused = clock() - exchange.lastAt > PAUSE_MINUTES * MINUTE;
      await stored.set(await change(hasPaused ? { ...exchange, answers: 0 } : exchange));
    });
  }

  return { overheard, finish: countAnswer };
}
