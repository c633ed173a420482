// Cards for hosts that sandboxed commands may not reach yet.
import type { CardChoice } from "../../core/cards.ts";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import { type Hold, openHold } from "./card.ts";

const ASKED = "A card asks the owner to allow that. You will be told the outcome.";

export const HOST_CHOICES: CardChoice[] = [
  { label: "Approve for this request", value: "yes", tone: "yes" },
  { label: "Deny", value: "no", tone: "no" },
  { label: "Always allow the host", value: "host" },
];

/** The call has run, perhaps in part, so a go-ahead only allows the hosts. What to run again is the agent's to decide. */
export function askForHosts(core: Core<"chat">): NonNullable<Feature["afterCall"]> {
  return async (call, { tool, given, isPrivate }, { needsHosts = [], ...outcome }) => {
    const hosts = needsHosts.filter((host) => !call.turn.plan.context.hostsDenied?.includes(host));
    if (hosts.length === 0) return undefined;
    const data: Hold = { calls: [], hosts, ran: { name: tool.name, args: given, private: isPrivate } };
    return call.commit(async () => {
      await openHold(core, call, data, HOST_CHOICES);
      return { ...outcome, text: `${outcome.text}\n${ASKED}`, ends: true };
    });
  };
}
