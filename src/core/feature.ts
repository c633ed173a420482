import type { Command, CommandContext, Tool } from "../config/plugin.ts";
import type { Speaker } from "../lib/access.ts";
import type { Section } from "../pi/job.ts";
import type { ToolOutcome, ToolRequest } from "../pi/tools.ts";
import type { Conversation } from "./chat/conversations.ts";
import type { Passage } from "./inbox/envelope.ts";
import type { Input } from "./inbox/input.ts";
import type { Questions, Verdict } from "./judge/questions.ts";
import type { Outcome, Seat, Turn } from "./records/turn.ts";

/** A tool call in progress. It includes all that a plugin's tool gets. */
export interface Call extends Seat {
  signal: AbortSignal;
  /** The characters that a result may take, with room left for a line on how to read on. A longer one is cut. */
  room: number;
  /** The same for this call after a restart, and for no other. */
  key: string;
  /** Stores the call's effects together with its result, so that after a crash it has either both or neither. */
  commit<Result extends string | ToolOutcome>(work: () => Promise<Result>): Promise<Result>;
}

export interface TurnTool<Args = unknown> extends Omit<Tool<Args, Call>, "run"> {
  /** JSON Schema to show the model, for a tool whose schema does not come from zod. */
  schema?: object;
  /** It changes something that outlasts the turn, so text from the web must not set it off unseen. */
  consequential?: boolean;
  /** It is declared even in a small window. The others are found with tool_search. */
  everyday?: boolean;
  run(args: Args, call: Call): string | ToolOutcome | Promise<string | ToolOutcome>;
}

export function turnTool<Args>(tool: TurnTool<Args>): TurnTool {
  return tool;
}

/** A call whose tool exists, is within the person's tier and accepts the arguments. */
export interface CheckedCall {
  tool: TurnTool;
  /** As the model gave them, and as the tool's schema reads them. */
  given: unknown;
  args: unknown;
}

export interface Invocation extends CommandContext {
  /** Undefined where no agent lives. */
  conversation?: Conversation;
  channel: string;
}

export interface Consideration {
  questions?: Questions;
  /** The message is fully understood, and the judge is not asked anything. */
  settled?: boolean;
  /** Changes the turn's plan. It runs in the transaction that stores the plan. */
  decide?(verdict: Verdict): Promise<void>;
}

export interface Stop {
  conversation: string;
  /** A name to show. */
  by: string;
  /** Leaves the work of other people alone. */
  only?: string;
  /** Ends only this agent's work, and leaves what waits in place. */
  agent?: string;
  /** Also ends what the conversation has running in the background. */
  background?: boolean;
}

/** Returns what only the person who pressed is told. */
export type ButtonHandler = (argument: string, person: Speaker) => Promise<string | undefined>;

type Prompt = string | Section[] | undefined;

/** A plugin, with hooks into the turn as well. Each hook runs over the features in the order that app.ts lists them. */
export interface Feature {
  name: string;
  tools?: TurnTool[] | ((seat: Seat) => TurnTool[] | Promise<TurnTool[]>);
  commands?: Command<Invocation>[];
  /** By the action in a button's id. */
  buttons?: Record<string, ButtonHandler>;
  /** A text is one section of the system prompt, named after the feature. */
  prompt?(seat: Seat): Prompt | Promise<Prompt>;
  /** Text that the model reads in this person's turns, and in nobody else's. It is added again only when it changes. */
  privateText?(seat: Seat): Promise<string | undefined>;
  /** Narrows the tools of all features. */
  permits?(seat: Seat): Promise<(tool: TurnTool) => boolean>;
  /** Before the judge is asked. It may halt the plan. */
  consider?(turn: Turn, author: Speaker): Promise<Consideration | undefined>;
  /** Handles inputs of a kind that no agent answers. */
  chores?: Partial<Record<Input["kind"], (turn: Turn) => Promise<string>>>;
  /** The turn is about to run on a model, which may not be its first. */
  seated?(seat: Seat): Promise<void>;
  /** Changes what the agent reads first. It runs again if the turn is cut off before the agent has answered. */
  open?(seat: Seat, opening: Passage, run: (request: ToolRequest) => Promise<ToolOutcome>): Promise<Passage>;
  /** Gives an outcome to keep the call from running. `later` is undefined for a call that would be refused. */
  guard?(call: Call, checked: CheckedCall, later: (CheckedCall | undefined)[]): Promise<ToolOutcome | undefined>;
  /** In the transaction that ends the turn, however it ended. */
  finish?(turn: Turn, outcome: Outcome): Promise<void>;
  /** In the transaction that stops a conversation's work. Returns how much more it has stopped. */
  stopped?(stop: Stop, dropped: Input[]): Promise<number>;
  /** Whether work is under way that will put something in the inbox. */
  busy?(): Promise<boolean>;
  /** About once a second, in the one process that delivers messages. */
  tick?(): Promise<void>;
  /** Once, in that same process. */
  start?(): Promise<void>;
  /** Once, in every process that runs turns. */
  work?(): Promise<void>;
  close?(): Promise<void>;
}
