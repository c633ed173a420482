import type { Core } from "../../core/core.ts";
import { note, type Passage, tag } from "../../core/inbox/envelope.ts";
import { callKey, Journal } from "../../core/records/journal.ts";
import type { Plan, Turn } from "../../core/records/turn.ts";
import { steeringOf } from "../../core/turn/steering.ts";
import type { Decision } from "../../core/turn-hooks.ts";
import { count } from "../../lib/text/words.ts";
import { OUTCOME_UNKNOWN, type ToolOutcome, type ToolRequest } from "../../pi/tools.ts";
import type { Hold } from "./card.ts";
import { standsAfter } from "./go-ahead.ts";

const CUT_SHORT =
  "The held calls were approved, but that turn ended before you saw their results. Do not take its work up again " +
  "unless you are asked to. A call whose outcome is unknown was cut off, and may or may not have taken effect.";

const TRY_AGAIN = "Nothing was run for you: run again the part that failed without that.";

type Parts = Core<"chat" | "turns">;

interface ApprovedCall {
  name: string;
  /** Undefined for a call that has not begun. */
  outcome: ToolOutcome | undefined;
}

declare module "../../core/records/turn.ts" {
  interface Plan {
    /** The card whose calls have a go-ahead and run before the agent goes on. */
    approved?: string;
  }
  interface Trace {
    /** How many approved calls a steering message kept from running. */
    overtaken?: number;
  }
}

export function approvalOf({ card }: Readonly<Plan>): Decision {
  return { approved: card?.approved ? card.id : undefined };
}

/** Makes the calls that have a go-ahead, up to the first that fails. Returns what the agent reads of them. */
export async function makeApproved(
  core: Parts,
  turn: Turn,
  run: (request: ToolRequest) => Promise<ToolOutcome>,
): Promise<Passage> {
  const { ran, hosts = [] } = (await holdOf(core, turn)) ?? {};
  if (ran) return { text: note(`Commands may now reach ${hosts.join(", ")}. ${TRY_AGAIN}`), images: [] };
  const requests = await requestsOf(core, turn);
  const parts = [note("The held calls were approved. The bot has tried them for you: carry on from the results.")];
  const images: Passage["images"] = [];
  for (const [index, request] of requests.entries()) {
    if (await isOvertaken(core, turn, request)) {
      turn.trace.overtaken = requests.length - index;
      const left = `${count(turn.trace.overtaken, "approved call")} from ${request.call.name} on`;
      parts.push(note(`${left}: not run, because the person has written again.`));
      break;
    }
    const result = await run(request);
    images.push(...(result.images ?? []));
    const attributes = { tool: request.call.name, outcome: inAWord(result) };
    parts.push(
      result.enveloped ? tag("result", attributes, "", [result.text]) : tag("result", attributes, result.text),
    );
    if ((result.failed || result.ends) && request !== requests.at(-1)) {
      parts.push(note("The held calls after that one were not run."));
      break;
    }
  }
  return { text: parts.join("\n"), images };
}

/** The results that are private, which the opening cannot carry because every later speaker's turn reads that. */
export async function privateResults(core: Parts, turn: Turn): Promise<string> {
  // A text that the reader has had before is not added again, so this one names its turn.
  const results = (await callsOf(core, turn)).flatMap(({ name, outcome }) =>
    outcome?.private ? [tag("result", { tool: name, turn: String(turn.id) }, outcome.private)] : [],
  );
  return results.join("\n");
}

/** Results reach the transcript with the turn's opening. Without one, its last word is that nothing has run. */
export async function accountFor(core: Parts, turn: Turn, card: string): Promise<void> {
  const { sessions } = core;
  const opened = await sessions.open(turn, turn.plan.agent);
  if (!opened || opened.transcript.opened) return;

  const calls = await callsOf(core, turn);
  const lines = calls.map(({ name, outcome }) => `${name}: ${outcome ? inAWord(outcome) : "not run"}`);
  await sessions.addNote(opened, turn.id, note([CUT_SHORT, ...lines].join("\n")));

  const left = calls.filter(({ outcome }) => !outcome).length;
  if (left === 0) return;
  await core.cards.amend(card, `⚠️ The turn ended, and ${count(left, "call")} of ${calls.length} did not start.`);
}

/** A further yes takes nothing back, and a call that has begun is past stopping. */
async function isOvertaken(core: Parts, turn: Turn, { key }: ToolRequest): Promise<boolean> {
  const later = await steeringOf(core, turn);
  return !standsAfter(later) && !(await new Journal(core.store).outcomeOf(callKey(turn.id, key)));
}

async function holdOf(core: Parts, { plan: { approved } }: Turn): Promise<Hold | undefined> {
  return approved ? (await core.cards.get<Hold>(approved))?.card.data : undefined;
}

async function requestsOf(core: Parts, turn: Turn): Promise<ToolRequest[]> {
  const { approved } = turn.plan;
  const { calls = [] } = (await holdOf(core, turn)) ?? {};
  return calls.map(({ name, args }, index) => ({
    key: `${approved}.${index}`,
    call: { name, arguments: args },
    later: [],
  }));
}

async function callsOf(core: Parts, turn: Turn): Promise<ApprovedCall[]> {
  const calls: ApprovedCall[] = [];
  for (const { key, call } of await requestsOf(core, turn)) {
    calls.push({ name: call.name, outcome: await new Journal(core.store).outcomeOf(callKey(turn.id, key)) });
  }
  return calls;
}

function inAWord({ text, failed }: ToolOutcome): string {
  if (!failed) return "done";
  return text === OUTCOME_UNKNOWN ? "unknown" : "failed";
}
