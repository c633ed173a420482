import type { Tool } from "../config/plugin.ts";
import type { ToolOutcome, ToolSpec } from "../pi/tools.ts";
import type { Cards } from "./cards.ts";
import type { Attempt, Effects } from "./records/turn.ts";

/** A tool call in progress. It includes all that a plugin's tool gets. */
export interface Call extends Attempt {
  signal: AbortSignal;
  /** The characters that a result may take, with room left for a line on how to read on. A longer one is cut. */
  room: number;
  /** The same for this call after a restart, and for no other. */
  key: string;
  /** A person has given this very call a go-ahead. */
  approved: boolean;
  /** An earlier call of the same answer has failed, and the model has not read that yet. */
  followsFailure: boolean;
  /** Stores the call's effects together with its result, so that after a crash it has either both or neither. */
  commit<Result extends string | ToolOutcome>(work: () => Promise<Result>): Promise<Result>;
}

export interface TurnTool<Args = unknown>
  extends Omit<Tool<Args, Call>, "run">,
    Pick<ToolSpec, "aliases" | "prepare" | "readOnly" | "seldom"> {
  /** JSON Schema to show the model, for a tool whose schema does not come from zod. */
  schema?: object;
  /** It changes something that outlasts the turn, so text from the web must not set it off unseen. */
  consequential?: boolean | ((args: Args, call: Call) => boolean);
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
  /**
   * In place of `hold` and `preview`, for a tool whose calls are never always allowed. It throws to refuse the call,
   * and gives nothing for one that needs no card. After a go-ahead, `run` may do only what `proposedFor` gives it.
   */
  propose?(args: Args, call: Call): Promise<Proposal | undefined>;
  /** `toolTiers` cannot give it to anyone else. */
  ownerOnly?: boolean;
  /** After web text, its card offers to allow it for the rest of the request. */
  waivable?: boolean;
  /** For the Working message: a verb, such as "Running", and what it acts on. A private call shows the verb alone. */
  step?(args: Args): [verb: string, subject?: string];
  effects?: Effects;
  /** Whether the call may do something that undo cannot take back. */
  lasting?(args: Args): boolean | Promise<boolean>;
  /** It notifies someone or sets them to work, so a retry does not repeat it without a go-ahead. */
  notifies?: boolean;
  /** The agent has it whatever its `tools` say. */
  required?: boolean;
  /** It is declared even in a small window. The others are found with tool_search. */
  everyday?: boolean;
  run(args: Args, call: Call): string | ToolOutcome | Promise<string | ToolOutcome>;
}

/** What a card says that a call would do. */
export interface Proposal {
  reason: string;
  preview: string;
  /** The same for the tool to read after the go-ahead. It is stored as JSON. */
  data: unknown;
  /** The card offers to allow, for the rest of the request, all calls whose proposals have this one. */
  waiver?: string;
}

/** The `data` that the card of an approved call was made from. */
export async function proposedFor<Data>(cards: Cards, { approved, turn, key }: Call): Promise<Data | undefined> {
  const found = approved && turn.plan.card && (await cards.get<{ calls: { proposed?: Data }[] }>(turn.plan.card.id));
  // The key of an approved call ends in its place on the card.
  return found ? found.card.data.calls[Number(key.split(".").at(-1))]?.proposed : undefined;
}

export function turnTool<Args>(tool: TurnTool<Args>): TurnTool {
  return tool as TurnTool;
}

/** Work there stays within its own budget, and disturbs nobody. So it gets no tool that starts or stops other work. */
export function isUnattended(attempt?: Attempt): boolean {
  return attempt?.turn.conversation.scope.unattended === true;
}

/** A call whose tool exists, is within the person's tier and accepts the arguments. */
export interface CheckedCall {
  tool: TurnTool;
  /** As the model gave them, and as the tool's schema reads them. */
  given: unknown;
  args: unknown;
  isPrivate: boolean;
}
