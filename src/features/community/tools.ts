import { z } from "zod";
import type { Core } from "../../core/core.ts";
import { keepsQuiet } from "../../core/guests.ts";
import { closedReason } from "../../core/team/rules.ts";
import { type TurnTool, turnTool } from "../../core/tool.ts";
import { plain } from "../../lib/text/fence.ts";
import { brief } from "../../lib/text/words.ts";
import { DAY } from "../../lib/time.ts";
import { Setting } from "../../store/settings.ts";

const LONGEST_SUMMARY = 600;
const NOW_QUIET = "Tell them so in one sentence. You will not hear this thread again until someone mentions you.";

export function askHumanTool({ store, outbox, surface, config, secrets, clock }: Core<"chat">): TurnTool {
  return turnTool({
    name: "ask_human",
    description:
      "Call a person of the team to this thread, when you cannot help or one is asked for. summary says what is needed.",
    parameters: z.object({ summary: z.string().trim().min(1) }),
    tier: "guest",
    everyday: true,
    required: true,
    notifies: true,
    effects: { counted: false, irreversible: "A call for a person" },
    async run({ summary }, { turn: { conversation }, agent, key, commit }) {
      const { helpRole } = config.access;
      const ping = helpRole ? `&${helpRole}` : (await surface.owner())?.id;
      // Otherwise anyone could have the team pinged with each message.
      const pingedAt = new Setting<number>(store, `asked-human/${conversation.id}`);
      return commit(async () => {
        await keepsQuiet(store, conversation.id).set(true);
        if (clock() < ((await pingedAt.get()) ?? -Infinity) + DAY)
          return `A person has been called here already. ${NOW_QUIET}`;
        await pingedAt.set(clock());
        const text = `A person is needed here: ${plain(brief(secrets.redact(summary), LONGEST_SUMMARY))}`;
        await outbox.say(`human/${key}`, conversation.id, { speaker: agent, text, ping, untrusted: true });
        return `A person has been called. ${NOW_QUIET}`;
      });
    },
  });
}

export function channelPostTool({ surface, conversations, outbox, team }: Core<"chat" | "team">): TurnTool {
  return turnTool({
    name: "channel_post",
    description:
      "Post a message in another channel of the server, such as a digest in #announcements. It pings nobody.",
    parameters: z.object({ channel: z.string().describe("Name or id"), text: z.string().trim().min(1) }),
    aliases: { message: "text", content: "text" },
    tier: "admin",
    seldom: true,
    consequential: true,
    notifies: true,
    // The next speaker here may have no right to see that channel.
    private: true,
    effects: { irreversible: "A post in another channel" },
    step: () => ["Posting"],
    async run({ channel: written, text }, { person, agent, key, turn, commit }) {
      const place = await surface.channelFor?.(person, written, "post");
      if (!place) throw new Error("There are no channels here.");
      const own = await conversations.inChannel(place.channel);
      if (own?.host && !(await team.isOpenTo(person, own.host))) throw new Error(closedReason(own.host));
      return commit(async () => {
        // Nobody answers there, and the bot leaves the channel as it is.
        const { id } =
          own ?? (await conversations.thread(`posts-${place.channel}`, { anchor: place.channel, title: place.name }));
        await outbox.say(`post/${key}`, id, { speaker: agent, text, untrusted: turn.plan.context.untrusted });
        return `Posted in #${place.name}.`;
      });
    },
  });
}
