import type { ImageFile } from "./assignment.ts";

export interface ToolSpec {
  name: string;
  description: string;
  schema: object;
  aliases?: Record<string, string>;
  /** It is declared even where there is no room for all tools. */
  everyday?: boolean;
}

export interface ToolRequest {
  /** Names this call for good, whatever ids the provider gives out. */
  key: string;
  name: string;
  args: unknown;
  /** The calls that follow it in the same batch, up to the first whose arguments do not fit. */
  later: { name: string; args: unknown }[];
  /** The characters that its result may take in the model's window. */
  room?: number;
}

export interface ToolOutcome {
  text: string;
  failed?: boolean;
  images?: ImageFile[];
  /** The turn ends after this batch, and the calls that follow in it are not run. */
  ends?: boolean;
  /** It was not run, and neither are the calls that follow it in the batch. */
  skipped?: boolean;
  /** Read in place of `text` in the turns of the person that the call was made for, and in nobody else's. */
  private?: string;
  /** The bot built the text with its own tags, which are to stay. */
  enveloped?: boolean;
}

export const OUTCOME_UNKNOWN =
  "Outcome unknown: this call was cut off, and may or may not have taken effect. It was not run again. " +
  "Check before you repeat it.";
