import type { Speaker } from "../lib/access.ts";
import type { Level } from "../lib/levels.ts";
import type { Section } from "../pi/run-options.ts";
import type { ToolOutcome, ToolRequest } from "../pi/tools.ts";
import type { Card } from "./cards.ts";
import type { Audio } from "./inbox/attachments.ts";
import type { Passage } from "./inbox/envelope.ts";
import type { Input } from "./inbox/input.ts";
import type { Question, Verdict } from "./judge/question.ts";
import type { Attempt, Halt, Outcome, Plan, Receipt, Turn } from "./records/turn.ts";
import type { Stop, StoredTurn } from "./records/turns.ts";
import type { ScopedShell } from "./shell.ts";
import type { Unanswered } from "./stop-reach.ts";
import type { Call, CheckedCall, TurnTool } from "./tool.ts";

/** A feature's part of the plan. The planner adds up `notes` and `reasons`, and takes the rest as it is. */
export type Decision = Partial<Omit<Plan, "person" | "context" | "verdict" | "card" | "awaitsVeto">>;

export interface Consideration {
  questions?: Question[];
  /** The message is fully understood, and the judge is not asked anything. */
  settled?: boolean;
  /** The card that the message answers, with the value that its button would have given. */
  answer?(verdict: Verdict): Promise<{ card: Card; value: string } | undefined>;
  /**
   * Runs after any card is settled, in the transaction that stores the plan. It sees no other feature's decision, so
   * their order does not matter.
   */
  decide?(plan: Readonly<Plan>): Decision | undefined | Promise<Decision | undefined>;
}

export interface InputKind {
  /** Other work starts it, so its turn comes out of that work's allowance. */
  followsUp?: boolean;
  /** Does the turn in place of an agent. */
  handle?(turn: Turn): Promise<Outcome>;
  /** Answers it in place of one of the team. */
  subagent?: Subagent;
}

/** An agent that exists for one job. Of other features its turn has only the filters on calls, and its tools have no tier. */
export interface Subagent extends PlanHooks, PromptHooks, ToolHooks, EndHooks {
  name: string;
  model: string;
  thinking: Level;
  /** Its time limit, from each start. */
  minutes: number;
}

type Prompt = string | Section[] | undefined;

/** Who answers an input, and whether anyone does. */
export interface PlanHooks {
  inputs?: Partial<Record<Input["kind"], InputKind>>;
  /** Before planning: the words in a message's audio file. Its error completes "It was skipped because". */
  hear?(turn: Turn, audio: Audio): Promise<string>;
  /** What to ask the judge, and what to make of its verdict. */
  consider?(turn: Turn, author: Speaker): Promise<Consideration | undefined>;
  /** Why the plan's agent, or else the conversation's host, must not answer. It changes nothing. */
  veto?(turn: Turn): Promise<Halt | undefined>;
}

/**
 * What the agent reads. A head start calls these and `tools` before the plan is made, on a turn whose `commit` does
 * nothing. So they must store and show things only inside it.
 */
export interface PromptHooks {
  /** A text is one section of the system prompt, named after the feature. */
  prompt?(attempt: Attempt): Prompt | Promise<Prompt>;
  /** Changes what the agent reads first. It runs again if the turn is cut off before the agent has answered. */
  open?(attempt: Attempt, opening: Passage, run: (request: ToolRequest) => Promise<ToolOutcome>): Promise<Passage>;
  /** Text that the model reads in this person's turns, and in nobody else's. It is added again only when it changes. */
  privateText?(attempt: Attempt): Promise<string | undefined>;
  /** In the transaction in which messages join a turn that has begun. */
  steered?(turn: Turn, messages: Input[]): Promise<void>;
}

/** What the agent can do. */
export interface ToolHooks {
  /** A function is called once for each attempt. Without one, it gives all of the bot's own that it may ever offer. */
  tools?: TurnTool[] | ((attempt?: Attempt) => TurnTool[] | Promise<TurnTool[]>);
  /** Lets other features run commands. */
  shell?: ScopedShell;
}

/** A say in the calls of every feature's tools. */
export interface CallHooks {
  /**
   * Before the guards, and again after a go-ahead. It throws to block the call, and returns the arguments to go on
   * with. A call with a go-ahead keeps those that were shown.
   */
  beforeCall?(call: Call, checked: CheckedCall): Promise<unknown>;
  /** Gives an outcome to keep the call from running. `later` is undefined for a call that would be refused. */
  guard?(call: Call, checked: CheckedCall, later: (CheckedCall | undefined)[]): Promise<ToolOutcome | undefined>;
  /** After a call that gave an outcome. It may give another in its place, unless the call has committed its own. */
  afterCall?(call: Call, checked: CheckedCall, outcome: ToolOutcome): Promise<ToolOutcome | undefined>;
  /** Gives what the model reads of any call that ran, outside every transaction. If it throws, the result is withheld. */
  filterResult?(call: Call, checked: CheckedCall, outcome: ToolOutcome): Promise<ToolOutcome>;
}

/** The end of a turn, and its reversal. */
export interface EndHooks {
  /** The line to show under the answer. It is asked for just before the turn ends. */
  receipt?(turn: Turn, outcome: Outcome): Promise<Receipt | undefined>;
  /** In the transaction that ends the turn, however it ended. */
  finish?(turn: Turn, outcome: Outcome): Promise<void>;
  /**
   * In the transaction that takes a turn back. What it records in `revisions` belongs to `undo`, the turn that does so.
   * Returns what had to be left as it is, in words.
   */
  undone?(turn: StoredTurn, undo: number): Promise<string[] | undefined>;
  /** In the transaction that reverses an undo, with the turns that it took back. Returns the same. */
  redone?(undo: number, turns: StoredTurn[]): Promise<string[] | undefined>;
  /**
   * In the transaction that stops a conversation's work, with the inputs that were dropped there and elsewhere. Returns
   * what more it has ended, in sentences.
   */
  stopped?(stop: Stop, dropped: Input[], unanswered: Unanswered[]): Promise<string[]>;
}
