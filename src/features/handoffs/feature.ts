import { z } from "zod";
import { ALLOWANCE_SPENT, requireAllowance } from "../../core/allowance.ts";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import { type Input, needsPing } from "../../core/inbox/input.ts";
import { handedOn } from "../../core/origins.ts";
import { isUnattended, turnTool } from "../../core/tool.ts";
import { channelReadTool } from "./channel-read.ts";

declare module "../../core/inbox/input.ts" {
  interface InputKinds {
    /** What came of a request. */
    answer: true;
  }
}

const NOTHING_TO_SAY = "(Nothing to report.)";
const MAY_JOIN =
  "If it is still working on an earlier request of yours, this one joins that, and one answer covers both.";
const DO_NOT_INSIST = "Tell the person; do not ask again unasked.";

/** Agents hand each other work, and read other channels, with no more reach than the person they work for. */
export default function handoffs(core: Core<"chat" | "turns" | "team">): Feature<"plan" | "tools" | "end"> {
  const { team, surface, conversations, inbox, outbox, stops, config, clock } = core;

  const messageAgent = turnTool({
    name: "message_agent",
    description:
      "Give a teammate or a group a self-contained request, in its own channel. Returns at once; the answer comes as a new turn, so do not wait or send thanks.",
    parameters: z.object({ to: z.string(), text: z.string().trim().min(1) }),
    tier: "member",
    everyday: true,
    notifies: true,
    effects: {
      handsOff: true,
      irreversible: "A message to another agent. What that agent did can be undone in its own channel",
    },
    step: ({ to }) => ["Asking", to],
    async run({ to, text }, call) {
      const { plan, conversation } = call.turn;
      const { name, archived } = await team.lookUp(to, call.person);
      const home = await conversations.home(name);
      if (name === call.agent) throw new Error("That is you. Do the work yourself.");
      if (home.id === conversation.id) throw new Error("You are in that group. Write @name to pass the word.");
      if (archived) throw new Error(`${name} is archived. The coordinator can unarchive it.`);
      if (!(await surface.canSee(call.person, home))) {
        throw new Error(`Refused: ${call.person.name} cannot see #${name}.`);
      }
      await requireAllowance(core, call.turn);

      const request = { person: plan.person, from: call.agent, text, at: clock(), context: handedOn(call) };
      return call.commit(async () => {
        await outbox.say(`request/${call.key}`, home.id, { speaker: call.agent, text });
        await inbox.add(`request/${call.key}`, home.id, { kind: "request", ...request });
        return `Sent to ${name}. The answer will come as a new turn.${config.steering ? ` ${MAY_JOIN}` : ""}`;
      });
    },
  });

  const channelRead = channelReadTool(core);

  /** Whatever came of a request goes back to the agent that made it. */
  async function answerBack(
    key: string,
    { person, context }: Pick<Input, "person" | "context">,
    from: string,
    text: string,
  ): Promise<void> {
    const asker = context.askedBy?.at(-1);
    if (!asker) return;
    const askedBy = context.askedBy?.slice(0, -1);
    const ping = askedBy?.length === 0 && needsPing(context, clock());
    const answer = { person, from, text, ping, agent: asker.agent, at: clock(), context: { ...context, askedBy } };
    await inbox.add(`answer/${key}`, asker.conversation, { kind: "answer", ...answer });
  }

  return {
    name: "handoffs",
    inputs: { answer: { followsUp: true } },
    tools: (attempt) => (isUnattended(attempt) ? [channelRead] : [messageAgent, channelRead]),
    async finish(turn, { kind, answer, notice }) {
      const { id, plan, conversation } = turn;
      if (kind === "waiting" || !plan.context.askedBy?.length || (await stops.of(turn))?.quietly) return;
      // Continue takes the input up again, and the answer follows then.
      if (plan.halt?.reason === ALLOWANCE_SPENT) return;
      if ((await inbox.waiting(conversation.id)).some(({ answersFor }) => answersFor === id)) return;
      const text =
        kind === "answered"
          ? answer || NOTHING_TO_SAY
          : `${answer}\n(No full answer. ${notice} ${DO_NOT_INSIST})`.trim();
      await answerBack(String(id), plan, plan.agent ?? conversation.host ?? "", text);
    },
    async stopped({ conversation, by }, _, unanswered) {
      const host = (await conversations.get(conversation))?.host ?? "";
      const text = `(No answer: the request was stopped by ${by}. ${DO_NOT_INSIST})`;
      for (const request of unanswered) await answerBack(crypto.randomUUID(), request, host, text);
      return [];
    },
  };
}
