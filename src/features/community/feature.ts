import { budgetRefusal } from "../../core/budget-refusal.ts";
import { SERVED } from "../../core/chat/conversations.ts";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import { sentThatDay, tellOnce } from "../../core/guests.ts";
import { joinPassages } from "../../core/inbox/envelope.ts";
import { isFromGuest } from "../../core/inbox/input.ts";
import type { Turn } from "../../core/records/turn.ts";
import { isUnattended } from "../../core/tool.ts";
import { NO_MORE_FOR_GUESTS } from "../../core/usage/budget.ts";
import { askHumanTool, channelPostTool } from "./tools.ts";

const IN_PUBLIC =
  "You are answering in a channel of the server's own, where people from outside the team can read and write.";
const FOR_A_GUEST =
  "The speaker is a guest. You can act only through the tools that you have here, so promise nothing else. If they need a person, or you cannot answer, call ask_human.";

const isServed = ({ conversation }: Turn): boolean => conversation.opener === SERVED;

/** Agents in the server's own channels, among people who are not on the team. */
export default function community(
  core: Core<"chat" | "turns" | "team" | "models">,
): Feature<"plan" | "prompt" | "tools" | "end"> {
  const { config, surface } = core;
  const [askHuman, channelPost] = [askHumanTool(core), channelPostTool(core)];

  return {
    name: "community",
    forGuests: ["veto", "prompt", "open", "tools", "finish"],
    tools: (attempt) => [
      ...(!attempt || isServed(attempt.turn) ? [askHuman] : []),
      ...(!attempt || (surface.channelFor && !isUnattended(attempt)) ? [channelPost] : []),
    ],
    async veto(turn) {
      const [first] = turn.inputs;
      if (!isFromGuest(first)) return undefined;
      const most = config.limits.guestMessagesPerDay;
      const isPastCount = (await sentThatDay(core, first.person, first.at)) > most;
      if (!isPastCount && !(await budgetRefusal(core, turn))) return undefined;
      const reason = isPastCount
        ? `Sorry, I can answer only ${most} messages a day for each person. Please write again tomorrow.`
        : NO_MORE_FOR_GUESTS;
      return { reason, shown: await core.store.exclusively("guests", () => tellOnce(core, first.person)) };
    },
    prompt: ({ turn }) =>
      isServed(turn) ? `${IN_PUBLIC}${isFromGuest(turn.inputs[0]) ? ` ${FOR_A_GUEST}` : ""}` : undefined,
    async open({ turn, choice }, opening) {
      if (!isServed(turn)) return opening;
      const earlier = await (await import("./lead-up.ts")).leadUpTo(core, turn, choice.model.contextWindow);
      // What a guest wrote stays in the session, and stays untrusted.
      if (earlier.untrusted || turn.plan.context.exposed) turn.distrust();
      return joinPassages([{ text: earlier.text, images: [] }, opening]);
    },
    async finish({ inputs: [first] }, { waitsFor }) {
      if (isFromGuest(first) && typeof waitsFor === "object") await tellOnce(core, first.person);
    },
  };
}
