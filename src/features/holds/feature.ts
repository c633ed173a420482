import type { Card, Cards } from "../../core/cards.ts";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import { joinPassages } from "../../core/inbox/envelope.ts";
import type { Input } from "../../core/inbox/input.ts";
import type { Speaker } from "../../lib/access.ts";
import { Allowed } from "./allowed.ts";
import { ApprovedCalls } from "./approved.ts";
import { approvedBy, deniedBy, HOLD, type Hold } from "./card.ts";
import { holdGuard } from "./guard.ts";
import { TypedAnswers } from "./typed-answer.ts";

const NEVER_RAN = "⚠️ The turn ended before the call could start, so nothing was run.";

/** Calls that wait for a go-ahead, given by a button or in plain words. */
export function holdsFeature(core: Core, cards: Cards): Feature {
  const allowed = new Allowed(core);
  const typedAnswers = new TypedAnswers(core, cards);
  const approved = new ApprovedCalls(core, cards);

  async function press(card: Card<Hold>, value: string, person: Speaker): Promise<string | undefined> {
    if (value === "always") {
      if (person.tier !== "owner") return "No: only the owner may always allow a call.";
      for (const call of card.data.calls) await allowed.add(card.agent ?? "", call);
    }
    if (value === "yes" || value === "always") {
      await cards.settle(card, approvedBy(person) + (value === "always" ? " Always allowed." : ""));
      await cards.follow(card, person, { text: "Go ahead.", approves: true });
    } else {
      await cards.settle(card, deniedBy(person));
      await cards.follow(card, person, { text: "Denied: the held call was cancelled and has not run." });
    }
    return undefined;
  }

  return {
    name: "holds",
    commands: [allowed.command],
    guard: holdGuard(core, cards, allowed),
    buttons: { [HOLD]: cards.buttons(press) },
    async consider(turn, author) {
      const [input] = turn.inputs;
      if (input.kind === "message") return typedAnswers.consider(turn, author);
      turn.plan.approved = approvedCard(input);
      return undefined;
    },
    async open({ turn }, opening, run) {
      if (!turn.plan.approved) return opening;
      return joinPassages([opening, { text: await approved.make(turn, run), images: [] }]);
    },
    privateText: ({ turn }) => approved.privateResults(turn),
    // A card that says "Approved" must not leave people thinking that its call ran, when it never did.
    async finish(turn, { kind }) {
      const id = turn.plan.approved ?? approvedCard(turn.inputs[0]);
      if (!id) return;
      if (turn.trace.tools.length === 0) await cards.amend(id, NEVER_RAN);
      else if (kind !== "answered" && kind !== "waiting") await approved.accountFor(turn, id);
    },
    async stopped(_, dropped) {
      for (const id of dropped.flatMap((input) => approvedCard(input) ?? [])) await cards.amend(id, NEVER_RAN);
      return 0;
    },
  };
}

function approvedCard({ approves, card }: Input): string | undefined {
  return approves ? card : undefined;
}
