import type { Effort } from "../lib/levels.ts";
import type { EarlyRequest } from "./early-request.ts";
import type { Failure } from "./failure.ts";
import type { ImageFile, ToolCall, ToolOutcome, ToolRequest, ToolSpec } from "./tools.ts";
import type { Transcript } from "./transcript.ts";

/** The message that a turn starts with. */
export interface Opening {
  text: string;
  images: ImageFile[];
  /** It takes up the request of the turn before, as the answer to a card does. */
  continues?: boolean;
}

/** A part of the system prompt. Only the parts that change are sent again. */
export interface Section {
  name: string;
  text: string;
  /** It may say something of the reader that the next one must not see. */
  private?: boolean;
}

/** What was taken out of the conversation to get an answer. */
export type Repair = "images" | "history" | "long message";

/** What the agent's loop needs for one attempt. */
export interface RunOptions {
  transcript: Transcript;
  model: string;
  effort: Effort;
  fast?: boolean;
  /** Forced on the turn's first request only. */
  forceTool?: string;
  prompt: string | Section[];
  /** Asked for unless the transcript has it already. */
  opening(window: number): Promise<Opening>;
  /** Private text is shown only in runs with the reader that it was stored for. */
  reader?: string;
  /** Private texts that the model must have. Asked for after the opening, whose calls may add to them. */
  privateTexts?(): Promise<string[]>;
  tools: ToolSpec[];
  /** Whether only this reader may see a call. */
  isPrivate?(call: ToolCall): Promise<boolean>;
  /** After this many answers with calls, the model is asked for one without. */
  maxRounds: number;
  /** The longest that an answer may be, if less than the model and the window allow. */
  maxTokens?: number;
  /** The silence marker counts as an answer. */
  maySkip?: boolean;
  /** Another model can take over, so a long wait for this one is not worth it. */
  hasFallback?: boolean;
  /** A guess at the first request, already on its way. */
  early?: EarlyRequest;
  signal: AbortSignal;
  /** Throws only when the run cannot go on. The same `key` must give the same outcome, after a restart too. */
  callTool(request: ToolRequest): Promise<ToolOutcome>;
  /** Before each request. Calls `add` with what the person has written meanwhile, if anything. */
  steer?(window: number, add: (messages: Opening) => Promise<void>): Promise<void>;
  /** The transcript has entries that must be stored before anything further happens. */
  checkpoint?(): Promise<void>;
  /** An answer has grown. `draft` is one function for each answer, and gives nothing once that is thrown away. */
  onText?(draft: () => string): void;
  /** A request has failed and will be repeated after `ms`. Called with nothing when the wait is over. */
  onWait?(wait?: { ms: number; failure: Failure }): void;
  onRepair?(repair: Repair): void;
  onCacheMiss?(cause: string): void;
}

export type Ending =
  | { kind: "answered"; truncated: boolean }
  | { kind: "ended by tool" }
  | { kind: "too many rounds" }
  | { kind: "stuck"; tool: string; times: number }
  | Failure;
