import { ALLOWANCE_SPENT, allowanceKey, lockAllowance, noticeKey } from "../../core/allowance.ts";
import type { ButtonHandler } from "../../core/cards.ts";
import type { Core } from "../../core/core.ts";
import { plain } from "../../lib/text/fence.ts";
import { countUp } from "../../store/counters.ts";

const GO_ON = "Continue was pressed, so further turns are allowed again. Go on with what was refused for want of them.";

/** The Continue button of a spent allowance. The work keeps its request, so what still runs shares the fresh allowance. */
export function renewing({ store, turns, inbox, outbox, clock }: Core<"chat" | "turns">): ButtonHandler {
  async function carryOn(id: number): Promise<void> {
    const turn = await turns.get(id);
    if (!turn?.plan || turn.stoppedBy || turn.trace?.undone) return;
    const { halt, agent, person, context } = turn.plan;
    if (halt) return inbox.putBack(id, turn.conversation);
    const input = { person, agent, context, text: GO_ON, verdict: {}, at: clock() };
    await inbox.add(`continue/${id}`, turn.conversation, { kind: "choice", ...input });
  }

  return (argument, by) =>
    store.transaction(async () => {
      const first = Number(argument);
      const plan = Number.isSafeInteger(first) ? (await turns.get(first))?.plan : undefined;
      if (!plan) return "That work is too old to go on. Write again instead.";
      const { person, context } = plan;
      if (by.tier !== "owner" && by.id !== person.id)
        return `No: only ${plain(person.name)} or the owner may continue.`;
      const { used, cutOff } = await lockAllowance(store, context.requestId);
      const work = await cutOff.get();
      if (work?.turns[0] !== first) return "That work has been continued already.";
      await cutOff.set({ turns: [], told: [] });
      await countUp(store, allowanceKey(context.requestId), -used);
      const text = `${ALLOWANCE_SPENT}\n▶️ Continued by ${plain(by.name)}.`;
      for (const place of work.told) await outbox.say(noticeKey(first, place), place, { text });
      for (const id of work.turns) await carryOn(id);
      return undefined;
    });
}
