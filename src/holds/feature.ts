import type { Speaker } from "../people/access.ts";
import { OUTCOME_UNKNOWN, type ToolOutcome, type ToolRequest } from "../pi/tools.ts";
import { Transcript } from "../pi/transcript.ts";
import { count } from "../text/words.ts";
import type { Card, Cards } from "../turns/cards.ts";
import type { Core } from "../turns/core.ts";
import { joinPassages, note, tag } from "../turns/envelope.ts";
import type { Feature } from "../turns/feature.ts";
import type { Input } from "../turns/input.ts";
import { callKey, Journal } from "../turns/journal.ts";
import type { Turn } from "../turns/turn.ts";
import { Allowed } from "./allowed.ts";
import { approvedBy, deniedBy, HOLD, type Hold } from "./card.ts";
import { holdGuard } from "./guard.ts";
import { TypedAnswers } from "./typed-answer.ts";

const NEVER_RAN = "⚠️ The turn ended before the call could start, so nothing was run.";
const CUT_SHORT =
  "The held calls were approved, but that turn ended before you saw their results. Do not take its work up again " +
  "unless you are asked to. A call whose outcome is unknown was cut off, and may or may not have taken effect.";

interface Attempt {
  name: string;
  /** Undefined for a call that has not begun. */
  outcome: ToolOutcome | undefined;
}

/** Calls that wait for a go-ahead, given by a button or in plain words. */
export function holdsFeature(core: Core, cards: Cards): Feature {
  const allowed = new Allowed(core);
  const typedAnswers = new TypedAnswers(core, cards);
  const journal = new Journal(core.store);

  async function attemptsOf({ id, plan }: Turn): Promise<Attempt[]> {
    const approved = plan.approved ? await cards.get<Hold>(plan.approved) : undefined;
    const attempts: Attempt[] = [];
    for (const [index, { name }] of approved?.card.data.calls.entries() ?? []) {
      attempts.push({ name, outcome: await journal.outcomeOf(callKey(id, `${plan.approved}.${index}`)) });
    }
    return attempts;
  }

  /** Results reach the transcript with the turn's opening. Without one, its last word is that nothing has run. */
  async function accountFor(turn: Turn, card: string): Promise<void> {
    const { sessions } = core;
    const [session] = await sessions.live(turn.conversation.id, turn.plan.agent);
    if (!session) return;
    const { earlier, ofThisTurn } = await sessions.entries(session, turn.id);
    if (ofThisTurn.length > 0) return;
    const attempts = await attemptsOf(turn);
    const lines = attempts.map(({ name, outcome }) => `${name}: ${outcome ? outcomeOf(outcome) : "not run"}`);
    const transcript = new Transcript(session.state.uuid, earlier);
    transcript.addNote(note([CUT_SHORT, ...lines].join("\n")));
    await sessions.save(session, turn.id, transcript.unsaved());
    const left = attempts.filter(({ outcome }) => !outcome).length;
    if (left > 0)
      await cards.amend(card, `⚠️ The turn ended, and ${count(left, "call")} of ${attempts.length} did not start.`);
  }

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
    // The opening is stored, so it cannot carry a result that is for this turn alone.
    async aside({ turn }) {
      const results = (await attemptsOf(turn)).flatMap(({ name, outcome }) =>
        outcome?.fleeting ? [tag("result", { tool: name }, outcome.fleeting)] : [],
      );
      return results.join("\n");
    },
    // A card that says "Approved" must not leave people thinking that its call ran, when it never did.
    async finish(turn) {
      const id = turn.plan.approved ?? approvedCard(turn.inputs[0]);
      if (id) await (turn.trace.tools.length === 0 ? cards.amend(id, NEVER_RAN) : accountFor(turn, id));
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
