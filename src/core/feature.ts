import type { IncomingMessage } from "node:http";
import type { Command, CommandContext, Menu, Tool } from "../config/plugin.ts";
import type { Config } from "../config/schema.ts";
import type { Speaker } from "../lib/access.ts";
import type { Check } from "../lib/check.ts";
import type { Level } from "../lib/levels.ts";
import type { Secrets } from "../lib/secrets.ts";
import type { Section } from "../pi/assignment.ts";
import type { ToolOutcome, ToolRequest } from "../pi/tools.ts";
import type { Card, CardKind } from "./cards.ts";
import type { Conversation } from "./chat/conversations.ts";
import type { ChatMessage } from "./chat/surface.ts";
import type { Core } from "./core.ts";
import type { Audio } from "./inbox/attachments.ts";
import type { Passage } from "./inbox/envelope.ts";
import type { Input } from "./inbox/input.ts";
import type { JobKind } from "./jobs/job.ts";
import type { Evaluation, Question, TestCase, Verdict } from "./judge/question.ts";
import type { Attempt, Effects, Halt, Outcome, Plan, Receipt, Turn } from "./records/turn.ts";
import type { Stop, StoredTurn } from "./records/turns.ts";

/** A tool call in progress. It includes all that a plugin's tool gets. */
export interface Call extends Attempt {
  signal: AbortSignal;
  /** The characters that a result may take, with room left for a line on how to read on. A longer one is cut. */
  room: number;
  /** The same for this call after a restart, and for no other. */
  key: string;
  /** A person has given this very call a go-ahead. */
  approved: boolean;
  /** Stores the call's effects together with its result, so that after a crash it has either both or neither. */
  commit<Result extends string | ToolOutcome>(work: () => Promise<Result>): Promise<Result>;
}

export interface TurnTool<Args = unknown> extends Omit<Tool<Args, Call>, "run"> {
  /** JSON Schema to show the model, for a tool whose schema does not come from zod. */
  schema?: object;
  /** Other names that models give its arguments, each with the tool's own name for it. */
  aliases?: Record<string, string>;
  /** It changes nothing and does not end the turn, so it may run beside other such calls of its batch. */
  readOnly?: boolean;
  /** It changes something that outlasts the turn, so text from the web must not set it off unseen. */
  consequential?: boolean | ((args: Args) => boolean);
  /**
   * Only the person that a call is made for sees its arguments and its result, whatever comes of it. A function is
   * asked about arguments that fit, and any others count as private. The reason that `hold` gives is still shown to all.
   */
  private?: boolean | ((args: Args, attempt: Attempt) => boolean | Promise<boolean>);
  /** Where its results come from, as given to `distrust`. Text from there alone does not hold it up. */
  source?: string;
  /** The hosts that the call needs and that are not allowed yet. Its card asks for them. */
  hosts?(args: Args, call: Call): Promise<string[]>;
  /** For its card: what the call would do, beyond what its arguments say. */
  preview?(args: Args): Promise<string>;
  /** After web text, its card offers to allow it for the rest of the request. */
  waivable?: boolean;
  /** For the Working message: a verb, such as "Running", and what it acts on. A private call shows the verb alone. */
  step?(args: Args): [verb: string, subject?: string];
  effects?: Effects;
  /** Whether the call may do something that undo cannot take back. */
  lasting?(args: Args): boolean | Promise<boolean>;
  /** It notifies someone or sets them to work, so a retry does not repeat it without a go-ahead. */
  notifies?: boolean;
  /** It is declared even in a small window. The others are found with tool_search. */
  everyday?: boolean;
  run(args: Args, call: Call): string | ToolOutcome | Promise<string | ToolOutcome>;
}

export function turnTool<Args>(tool: TurnTool<Args>): TurnTool {
  return tool as TurnTool;
}

/** A call whose tool exists, is within the person's tier and accepts the arguments. */
export interface CheckedCall {
  tool: TurnTool;
  /** As the model gave them, and as the tool's schema reads them. */
  given: unknown;
  args: unknown;
  isPrivate: boolean;
}

export interface Invocation extends CommandContext {
  /** Undefined where no agent lives. */
  conversation?: Conversation;
  channel: string;
  /** A menu's button ran the command. */
  fromMenu?: boolean;
}

/** A feature's part of the plan. The planner adds up `notes` and `reasons`, and takes the rest as it is. */
export type Decision = Partial<Omit<Plan, "person" | "trail" | "verdict" | "card" | "awaitsVeto">>;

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

/** An agent that exists for one job. Its turn runs on these hooks alone, and its tools have no tier. */
export interface Subagent extends Pick<Feature, "name" | "veto" | "tools" | "prompt" | "open" | "finish"> {
  model: string;
  thinking: Level;
  /** Its time limit, from each start. */
  minutes: number;
}

/** Returns what only the person who pressed is told. */
export type ButtonHandler = (argument: string, person: Speaker) => Promise<string | undefined>;

export interface HttpReply {
  status: number;
  body: string;
  headers?: Record<string, string>;
}

/** A list of things that a feature keeps, for the console's library. */
export interface Shelf {
  /** Its part of an address. */
  id: string;
  title: string;
  /** What to do when it has no items. */
  empty: string;
  items(person: Speaker): Promise<ShelfItem[]>;
}

export interface ShelfItem {
  title: string;
  text: string;
  /** It is as private as this conversation. */
  conversation?: string;
  /** Chat commands that act on it. */
  actions?: Menu["choices"];
}

/** Something that was said, and matches a search. */
export interface Found {
  conversation: Conversation;
  turn: number;
  speaker: string;
  at: number;
  excerpt: string;
}

type Prompt = string | Section[] | undefined;

/** A plugin, with hooks into the turn as well. They are listed in the order that a turn reaches them. */
export interface Feature {
  name: string;
  commands?: Command<Invocation>[];
  /** By the action in a button's id. */
  buttons?: Record<string, ButtonHandler>;
  cards?: CardKind[];
  jobs?: JobKind[];
  inputs?: Partial<Record<Input["kind"], InputKind>>;

  /** Before planning: the words in a message's audio file. Its error completes "It was skipped because". */
  hear?(turn: Turn, audio: Audio): Promise<string>;

  /** Planning: what to ask the judge, and what to make of its verdict. */
  consider?(turn: Turn, author: Speaker): Promise<Consideration | undefined>;
  /** Planning: why the plan's agent, or else the conversation's host, must not answer. It changes nothing. */
  veto?(turn: Turn): Promise<Halt | undefined>;

  // A head start calls the next four hooks before the plan is made, on a turn whose `commit` does nothing. So they must
  // store and show things only inside it.

  /** A function is called once for each attempt. Without one, it gives all of the bot's own that it may ever offer. */
  tools?: TurnTool[] | ((attempt?: Attempt) => TurnTool[] | Promise<TurnTool[]>);
  /** A text is one section of the system prompt, named after the feature. */
  prompt?(attempt: Attempt): Prompt | Promise<Prompt>;
  /** Changes what the agent reads first. It runs again if the turn is cut off before the agent has answered. */
  open?(attempt: Attempt, opening: Passage, run: (request: ToolRequest) => Promise<ToolOutcome>): Promise<Passage>;
  /** Text that the model reads in this person's turns, and in nobody else's. It is added again only when it changes. */
  privateText?(attempt: Attempt): Promise<string | undefined>;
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
  /** In the transaction in which messages join a turn that has begun. */
  steered?(turn: Turn, messages: Input[]): Promise<void>;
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
  /** In the transaction that stops a conversation's work, with the inputs that were dropped. */
  stopped?(stop: Stop, dropped: Input[]): Promise<void>;

  /** Another bot, or a webhook, has posted in a conversation. It may be called again for the same post. */
  overheard?(conversation: Conversation, post: Required<ChatMessage>): Promise<void>;
  /** A person has edited their message. Without `text`, a message has been deleted, whoever wrote it. */
  revised?(message: string, text?: string): Promise<void>;
  /** Answers a request to `http.port`, if its path is the feature's. */
  serve?(request: IncomingMessage): Promise<HttpReply | undefined>;

  /** For the console, as are the next two. */
  shelves?: Shelf[];
  /** What was said in the conversations that `mayRead` accepts, best first. */
  search?(query: string, limit: number, mayRead: (conversation: Conversation) => boolean): Promise<Found[]>;
  /** How a turn went, as Markdown. */
  explain?(turn: StoredTurn): string;

  /** After a restore, in a conversation where an earlier bot went on until `postedAt`: nothing due by then may run. */
  setAside?(conversation: string, postedAt: number): Promise<void>;
  /** Once, in the one process that delivers messages. */
  start?(): Promise<void>;
  /** About once a second, in that same process. */
  tick?(): Promise<void>;
  /** Housekeeping, in that process too: does a small batch, and returns whether more is left. The core trims after it. */
  tidy?(before: number): Promise<boolean>;
  /** In the transaction that deletes a conversation under `retention.days`. */
  erase?(conversation: string): Promise<void>;
  close?(): Promise<void>;
}

/** What a feature's folder exports from its feature.ts. */
export interface FeatureModule {
  default(core: Core): Feature | Feature[];
  /** For `roundtable doctor`, which starts no feature. */
  checks?(config: Config, secrets: Secrets, builtInTools: () => Promise<string[]>): AsyncIterable<Check>;
  /** For `roundtable judge eval`. */
  evaluation?: Evaluation;
  /** What a judge is tested on before it may give the feature's risky answer. */
  judgeTest?(): Promise<TestCase[]>;
}
