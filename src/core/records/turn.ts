import { hash } from "node:crypto";
import type { Person, Speaker } from "../../lib/access.ts";
import type { Effort, Level } from "../../lib/levels.ts";
import type { Spend } from "../../lib/meter.ts";
import type { ModelInfo } from "../../pi/models.ts";
import type { Conversation } from "../chat/conversations.ts";
import type { Input, RequestContext } from "../inbox/input.ts";
import type { Verdict } from "../judge/question.ts";
import type { Button } from "../outbox/outbox.ts";
import type { BudgetedCall } from "../usage/budget.ts";
import type { Session } from "./sessions.ts";

/** Nobody answers, and why. With `shown: false` only /roundtable why tells of it. */
export interface Halt {
  reason: string;
  shown: boolean;
}

/**
 * What was decided before the agent began. Only the planner writes it. It is stored, so a resumed turn decides nothing
 * twice. A feature adds the keys that are its own.
 */
export interface Plan {
  /** Who answers. */
  agent?: string;
  halt?: Halt;
  /** Whom the turn works for. After a go-ahead, that is the person whose card it was. */
  person: Person;
  context: Readonly<RequestContext>;
  verdict: Verdict;
  /** The card that the turn follows from, by a button or in words. */
  card?: { id: string; approved: boolean };
  /** What the bot tells the agent along with the message. */
  notes: readonly string[];
  /** How it was decided, for /roundtable why. */
  reasons?: readonly string[];
  /** The agent may answer with the silence marker, and then nothing is posted. */
  maySkip?: boolean;
  /** A model in place of the agent's own. */
  model?: { ref: string; by: string };
  /** It may read the workspace and run what is there, and change nothing in it. */
  readOnly?: boolean;
  /** Features have yet to say whether this agent may answer. */
  awaitsVeto?: boolean;
}

/** A model and how it is to think. */
export interface Choice {
  model: ModelInfo;
  /** Fitted to the model. */
  effort: Effort;
  /** What the next turn falls back on, if this choice should carry over. */
  wanted?: Level;
  modelBy: string;
  effortBy: string;
  fast?: boolean;
  fallback?: boolean;
  /** Another model is left to try. */
  hasFallback?: boolean;
  /** Visible thinking is in force. */
  thinksAloud?: boolean;
  forceTool?: string;
  /** Why visible thinking, though switched on, is not in force. */
  paused?: string;
}

export interface Outcome {
  /** `waiting`: a card is open. `skipped`: nobody was to answer. */
  kind: "answered" | "waiting" | "stopped" | "failed" | "skipped";
  /** What the agent said. */
  answer: string;
  /** What the bot has to say about it. */
  notice?: string;
  /** The provider refused the message, so no agent is to read it again. */
  withdrawn?: boolean;
  /** It ran out of tool rounds, and can go on from where it stands. */
  unfinished?: boolean;
  /** It failed for a reason that passes: its provider is out, or a budget has refused this call. */
  waitsFor?: "provider" | BudgetedCall;
}

/** What a tool's calls do, for receipts, undo and schedules. Each call's step keeps a copy. */
export interface Effects {
  /** `records`, the default: what the bot stores. `outside`: anything, and the bot cannot tell what. */
  changes?: "nothing" | "records" | "outside";
  /** How a receipt counts its calls, as in "read 2 pages". With `false` it leaves them out, and by default it names the tool. */
  counted?: [verb: string, noun: string] | false;
  /** What undo cannot take back once it has run, in words. */
  irreversible?: string;
  /** It gives work to another agent, whose answer comes as a later turn. */
  handsOff?: boolean;
  /** It uses only the agent's own thoughts or memories, and finds out nothing about the world. */
  ownNotes?: boolean;
}

/** One tool call. */
export interface Step extends Effects {
  name: string;
  result: "ran" | "failed" | "held";
  /** What it does, as Markdown that anyone in the conversation may read. */
  words?: string;
  /** It may have done something outside the bot, which undo cannot take back. */
  lasting?: boolean;
}

/** The bot's own line under an answer, on what the turn did. */
export interface Receipt {
  text: string;
  buttons?: Button[];
}

/** What happened, for receipts and /roundtable why. */
export interface Trace {
  choice?: Pick<Choice, "effort" | "modelBy" | "effortBy"> & { model: string };
  tools: Step[];
  spend: Spend;
  /** What a large part of the prompt was paid for again, and why. */
  cacheMiss?: string;
  /** `queue` is before the turn began. `slot` is the wait for one of `limits.modelCalls`. */
  ms: { queue: number; slot: number; judge: number; model: number; tools: number; total: number };
  outcome?: Outcome;
  undone?: boolean;
  /** The turns that started the jobs whose end this turn has read, so that no waking tells of them. */
  jobsRead?: number[];
}

/** A crash cannot count itself, so each is counted ahead and taken back if it does not come. */
export interface Crashes {
  /** How often a process has died on this turn since its last finished call. */
  before: number;
  /** Call it before anything that could bring the process down. */
  count(): Promise<void>;
  uncount(): Promise<void>;
  /** Call it in a commit in which the turn makes progress: earlier crashes were not its doing. */
  forgive(): Promise<void>;
}

/** One agent's answer to what one person, worker, schedule or other agent put in the inbox. */
export interface Turn {
  id: number;
  conversation: Conversation;
  /** All of one kind and from one person. */
  inputs: [Input, ...Input[]];
  /** The messages that have joined it since it began. */
  steering: Input[];
  /** That person with the tier they have now, or undefined if they have lost their access. */
  author: Speaker | undefined;
  /** A subagent answers, on these settings. The plan's agent is then only the one that pays. */
  subagent?: { model: string; thinking: Level };
  /** A draft, until `isPlanned`. */
  readonly plan: Readonly<Plan>;
  isPlanned: boolean;
  /** For core/turn only. The commit that is open stores the plan. */
  adopt(plan: Plan): void;
  crashes: Crashes;
  trace: Trace;
  signal: AbortSignal;
  /** The turn has read untrusted text. So has all the work that follows from it. See `distrusted` for `source`. */
  distrust(source?: string): void;
  /**
   * A transaction that also stores the plan and the trace, and fails if another process has taken over.
   * Commits run one at a time, so one inside another would wait for ever.
   */
  commit<T>(work: () => Promise<T>): Promise<T>;
}

/** A turn on one model. A fallback is a further attempt. */
export interface Attempt {
  turn: Turn;
  agent: string;
  person: Speaker;
  session: Session;
  choice: Choice;
}

/** The people's own words in a turn, without what came enclosed. */
export function wordsOf(turn: Turn): string {
  return turn.inputs.map(({ text }) => text).join("\n");
}

/** Names the log of a turn's file versions. An id alone could come again, in a new database beside old files. */
export function logOf({ id, plan }: { id: number; plan?: Pick<Plan, "context"> }): string {
  return `${id}-${hash("sha1", plan?.context.requestId ?? "").slice(0, 8)}`;
}

/** The key of a counter that is kept for as long as the turn's record. */
export function counterOf(turn: number | string): string {
  return `turn/${turn}`;
}

/** The bundle of all that a turn posts. */
export function bundleOfTurn(id: number): string {
  return `turn/${id}`;
}
