import type { ZodType } from "zod";
import type { Speaker, Tier } from "../lib/access.ts";

/** Whose turn this is. */
export interface TurnContext {
  /** The person that the turn works for. */
  person: Speaker;
  /** The name of the agent that is answering. */
  agent: string;
}

export interface ToolContext extends TurnContext {
  /** Aborts when someone stops the turn or the bot shuts down. */
  signal: AbortSignal;
}

type Held = string | boolean | undefined;

export interface Tool<Args = unknown, Context = ToolContext> {
  /** Letters, digits, `_` and `-`, at most 64. */
  name: string;
  description: string;
  parameters: ZodType<Args>;
  /** The lowest tier that may use the tool. Default: owner. */
  tier?: Tier;
  /** Whether this call needs a go-ahead. A text says yes, and is shown on the card as the reason. */
  hold?(args: Args, context: Context): Held | Promise<Held>;
  /** Returns what the model reads. An error that it throws goes to the model as a failed call. */
  run(args: Args, context: Context): string | Promise<string>;
}

export interface CommandContext {
  person: Speaker;
}

export interface CommandOption {
  name: string;
  description: string;
  required?: boolean;
  /** The only values allowed, at most 25. */
  choices?: readonly string[];
}

export type CommandValues = Record<string, string | undefined>;

/** A command's answer, with buttons that each run a command line such as `effort high`. */
export interface Menu {
  text: string;
  choices: { label: string; line: string }[];
  /** Draws a PNG, which follows the text where pictures can be shown. */
  picture?(): Promise<Uint8Array | undefined>;
}

export interface Command<Context = CommandContext> {
  /** One to three lower-case words, as typed after the slash: `weather` or `roundtable schedule list`. */
  name: string;
  description: string;
  /** The lowest tier that may use the command. Default: owner. */
  tier?: Tier;
  options?: CommandOption[];
  /** Completions for an option that has no fixed choices. */
  suggest?(option: string, typed: string, context: Context): string[] | Promise<string[]>;
  run(values: CommandValues, context: Context): string | Menu | Promise<string | Menu>;
}

export interface Plugin {
  name: string;
  tools?: Tool[];
  commands?: Command[];
  /** A section of the system prompt. Text that changes between turns costs the provider's prompt cache. */
  prompt?(context: TurnContext): string | undefined | Promise<string | undefined>;
}

/** Gives `run` and `hold` the types of the tool's parameters. */
export function defineTool<Args>(tool: Tool<Args>): Tool {
  return tool;
}

export function definePlugin(plugin: Plugin): Plugin {
  return plugin;
}
