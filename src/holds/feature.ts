import type { Speaker } from "../people/access.ts";
import { OUTCOME_UNKNOWN, type ToolOutcome, type ToolRequest } from "../pi/tools.ts";
import type { Card, Cards } from "../turns/cards.ts";
import type { Core } from "../turns/core.ts";
import { joinPassages, note, tag } from "../turns/envelope.ts";
import type { Feature } from "../turns/feature.ts";
import type { Input } from "../turns/input.ts";
import { Allowed } from "./allowed.ts";
import { approvedBy, deniedBy, HOLD, type Hold } from "./card.ts";
import { holdGuard } from "./guard.ts";
import { TypedAnswers } from "./typed-answer.ts";

const NEVER_RAN = "⚠️ The turn ended before the call could start, so nothing was run.";

/** Calls that wait for a go-ahead, given by a button or in plain words. */
export function holdsFeature(core: Core, cards: Cards): Feature {
  const allowed = new Allowed(core);
  const typedAnswers = new TypedAnswers(core, cards);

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
      const approved = turn.plan.approved && (await cards.get<Hold>(turn.plan.approved));
      return approved ? joinPassages([opening, { text: await runHeld(approved.card, run), images: [] }]) : opening;
    },
    // A card that says "Approved" must not leave people thinking that its call ran, when it never did.
    async finish({ plan, inputs, trace }) {
      const id = plan.approved ?? approvedCard(inputs[0]);
      if (id && trace.tools.length === 0) await cards.amend(id, NEVER_RAN);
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

/** Makes a card's calls in order, up to the first that fails, and returns what the agent reads of them. */
async function runHeld({ id, data }: Card<Hold>, run: (request: ToolRequest) => Promise<ToolOutcome>): Promise<string> {
  const parts = [note("The held calls were approved. The bot has tried them for you: carry on from the results.")];
  for (const [index, { name, args }] of data.calls.entries()) {
    const result = await run({ key: `${id}.${index}`, name, args, later: [] });
    const attributes = { tool: name, outcome: outcomeOf(result) };
    parts.push(
      result.enveloped ? tag("result", attributes, "", [result.text]) : tag("result", attributes, result.text),
    );
    if (result.failed && index < data.calls.length - 1) {
      parts.push(note("The held calls after that one were not run."));
      break;
    }
  }
  return parts.join("\n");
}

function outcomeOf({ text, failed }: ToolOutcome): string {
  if (!failed) return "done";
  return text === OUTCOME_UNKNOWN ? "unknown" : "failed";
}
