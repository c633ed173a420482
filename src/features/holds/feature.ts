import type { CardKind } from "../../core/cards.ts";
import type { Core } from "../../core/core.ts";
import type { Feature, FeatureModule } from "../../core/feature.ts";
import { withHosts } from "../../core/hosts.ts";
import { joinPassages } from "../../core/inbox/envelope.ts";
import { count } from "../../lib/text/words.ts";
import { Allowed } from "./allowed.ts";
import { accountFor, approvalOf, makeApproved, privateResults } from "./approved.ts";
import { approvedBy, cancelled, deniedBy, HOLD, type Hold, SHOW, showPrivateCalls } from "./card.ts";
import { holdGuard } from "./guard.ts";
import { askForHosts } from "./hosts.ts";
import { TypedAnswers } from "./typed-answer.ts";

export { evaluation } from "./question.ts";

export const judgeTest: FeatureModule["judgeTest"] = async () => (await import("./judge-test.ts")).testCases();

const NEVER_RAN = "⚠️ The turn ended before the call could start, so nothing was run.";

/** Calls that wait for a go-ahead, given by a button or in plain words. */
export default function holds(
  core: Core<"chat" | "turns" | "workspace">,
): Feature<"plan" | "prompt" | "calls" | "end" | "chat"> {
  const { cards } = core;
  const allowed = new Allowed(core);
  const typedAnswers = new TypedAnswers(core);

  const hasCalls = async (card: string): Promise<boolean> => !(await cards.get<Hold>(card))?.card.data.ran;

  const holdCards: CardKind<Hold> = {
    name: HOLD,
    async answer(card, value, by) {
      if (value === SHOW) return showPrivateCalls(card, by);
      const { hosts } = card.data;
      const context = hosts && withHosts(card.context, hosts);
      const approval = { outcome: approvedBy(by), approves: true, told: "Go ahead.", context };
      if (hosts && value !== "no" && by.tier !== "owner") return "No: only the owner may allow a host.";
      switch (value) {
        case "yes":
          return approval;
        case "host":
          await core.hosts.allowForGood(hosts ?? []);
          return { ...approval, outcome: `${approval.outcome} The host is always allowed.` };
        case "always":
          if (by.tier !== "owner") return "No: only the owner may always allow a call.";
          for (const call of card.data.calls) await allowed.add(card.agent ?? "", call);
          return { ...approval, outcome: `${approval.outcome} Always allowed.` };
        case "request": {
          const waived = card.data.calls.flatMap(({ name, waivable }) => (waivable === true ? name : (waivable ?? [])));
          const outcome = `${approval.outcome} Allowed for the rest of this request.`;
          return { ...approval, outcome, context: { waived: [...(card.context.waived ?? []), ...waived] } };
        }
        default: {
          // The card of a held call may have been denied for the call's sake, so its hosts may be asked for again.
          const denied = card.data.ran && { hostsDenied: [...(card.context.hostsDenied ?? []), ...(hosts ?? [])] };
          return { outcome: deniedBy(by, card.data), told: `Denied. ${cancelled(card.data)}`, context: denied };
        }
      }
    },
  };

  return {
    name: "holds",
    commands: [allowed.command],
    cards: [holdCards],
    consider: async (turn, author) =>
      turn.inputs[0].kind === "message" ? typedAnswers.consider(turn, author) : { decide: approvalOf },
    async open({ turn }, opening, run) {
      if (!turn.plan.approved) return opening;
      return joinPassages([opening, await makeApproved(core, turn, run)]);
    },
    privateText: ({ turn }) => privateResults(core, turn),
    guard: holdGuard(core, allowed),
    afterCall: askForHosts(core),
    // A card that says "Approved" must not leave people thinking that its call ran, when it never did.
    async finish(turn, { kind }) {
      // A turn that was vetoed at once has had no decision.
      const id = turn.plan.approved ?? approvalOf(turn.plan).approved;
      if (!id || !(await hasCalls(id))) return;
      const { tools, overtaken } = turn.trace;
      if (overtaken) await cards.amend(id, `⚠️ A new message came first, so ${count(overtaken, "call")} did not run.`);
      else if (tools.length === 0) await cards.amend(id, NEVER_RAN);
      else if (kind !== "answered" && kind !== "waiting") await accountFor(core, turn, id);
    },
    async stopped(_, dropped) {
      for (const { approves, card } of dropped)
        if (approves && card && (await hasCalls(card))) await cards.amend(card, NEVER_RAN);
      return [];
    },
  };
}
