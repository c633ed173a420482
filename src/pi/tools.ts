export interface ImageFile {
  /** Relative to `dataDir`. */
  path: string;
  mimeType: string;
  /** What its sender called it. */
  name?: string;
}

export interface ToolSpec {
  name: string;
  description: string;
  schema: object;
  /** It is declared even where there is no room for all tools. */
  everyday?: boolean;
  /** It is found with tool_search even where there is room to declare it. */
  seldom?: boolean;
  /** Other names that models give its arguments, each with the tool's own name for it. */
  aliases?: Record<string, string>;
  /** Rewrites its arguments before they are checked. */
  prepare?(args: unknown): unknown;
  /** It changes nothing and does not end the turn, so it may run beside other such calls of its batch. */
  readOnly?: boolean;
}

/** As the model wrote it. */
export interface ToolCall {
  name: string;
  arguments: unknown;
  /** Why the provider's client could not read them. */
  argumentsError?: string;
}

export interface ToolRequest {
  /** An earlier call of its batch has failed. */
  followsFailure?: boolean;
  call: ToolCall;
  /** Names this call for good, whatever ids the provider gives out. */
  key: string;
  /** The calls that follow it in the same batch. */
  later: ToolCall[];
  /** The characters that its result may take in the model's window. */
  room?: number;
  /** Settles when the earlier calls that it runs beside have ended. */
  beside?: Promise<unknown>;
  /** To be called once nothing can keep the call from running. Until then, the next one waits. */
  onRunning?(): void;
}

export interface ToolOutcome {
  text: string;
  failed?: boolean;
  /** Its arguments did not fit, so the model may never have seen the tool's parameters. */
  misfit?: boolean;
  images?: ImageFile[];
  /** The turn ends after this batch, and the calls that follow in it are not run. */
  ends?: boolean;
  /** It was not run, and neither are the calls that follow it in the batch. */
  skipped?: boolean;
  /** Read in place of `text` in the turns of the person that the call was made for, and in nobody else's. */
  private?: string;
  /** The bot built the text with its own tags, which are to stay. */
  enveloped?: boolean;
  /** The call waited for something that is still going on, so making it again is no sign of being stuck. */
  waiting?: boolean;
  /** A line in the bot's own words, which the model is given when a compaction takes this result away. */
  reminder?: string;
}

/** What stands in a private result's place. */
export const PRIVATE_RESULT = "The result is private, and not shown here. A call that only reads may be made again.";

export const OUTCOME_UNKNOWN =
  "Outcome unknown: this call was cut off, and may or may not have taken effect. It was not run again. " +
  "Check before you repeat it.";
