import { COORDINATOR, DASHBOARD } from "../../config/names.ts";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import type { Invocation } from "../../core/surface-hooks.ts";
import { archivedReason } from "../../core/team/rules.ts";
import { SECOND } from "../../lib/time.ts";
import { overview } from "./overview.ts";
import { explainLastMessage, explainTurns } from "./why.ts";

/** Counted from the last tick before a delivery. Ticks come a second apart, so edits come at least ten apart. */
const DASHBOARD_GAP = 10.5 * SECOND;
const ONE_MESSAGE = 1800;
const MOST_TURNS = 20;

const WELCOME = `Welcome to your Roundtable. I am the coordinator. Three things to try:
1. "Create a Researcher agent that finds and checks sources."
2. "Remind me in 10 minutes to stretch."
3. Ask me anything, then type \`/roundtable why\` to see how I chose to think and what it cost.`;

/** What the bot says about itself: the welcome, the dashboard, status and why. */
export default function status(
  core: Core<"chat" | "turns" | "team" | "models">,
): Feature<"chat" | "console" | "process"> {
  const { team, surface, conversations, outbox, turns, inbox, clock, config } = core;
  let nextUpdate = 0;

  async function why({ conversation, channel }: Invocation): Promise<string> {
    const unheard = await surface.unheard(channel);
    if (unheard) return `**No answer:** ${unheard}`;
    if (!conversation?.host) return "This is not an agent's channel. Write in the entry channel or an agent's.";
    if ((await team.find(conversation.host))?.archived) return archivedReason(conversation.host);
    if ((await inbox.waiting(conversation.id)).some(({ kind }) => kind === "message")) {
      return "The last message is waiting for the turn before it to end. /roundtable stop ends that one.";
    }
    return explainLastMessage(await turns.recent(conversation.id, MOST_TURNS), config.judge.threshold);
  }

  return {
    name: "status",
    commands: [
      {
        name: "roundtable status",
        description: "Show each agent's model, level, state, queue, context use and tasks",
        tier: "member",
        run: (_, { person }) => overview(core, person, 4 * ONE_MESSAGE),
      },
      {
        name: "roundtable why",
        description: "Explain what came of the last message here",
        tier: "member",
        run: (_, invocation) => why(invocation),
      },
    ],
    explain: (turn) => explainTurns([turn], config.judge.threshold),
    async start() {
      if (!surface.can.showBoards) return;
      await outbox.sayOnce("welcome", (await conversations.home(COORDINATOR)).id, {
        speaker: COORDINATOR,
        text: WELCOME,
      });
    },
    async tick() {
      if (!surface.can.showBoards) return;
      if (await outbox.isOnItsWay("dashboard")) nextUpdate = clock() + DASHBOARD_GAP;
      if (clock() < nextUpdate) return;
      const { id, channel } = await conversations.board(DASHBOARD);
      if (!channel) return;
      nextUpdate = clock() + DASHBOARD_GAP;
      // Named after the channel, so that one which is made again gets a new message in place of the old.
      await outbox.show("dashboard", id, {
        [channel]: { text: await overview(core, { tier: "admin" }, ONE_MESSAGE), silent: true },
      });
    },
  };
}
