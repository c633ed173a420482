// Everything here is published in testing.d.ts, so it names no type of the app's.

import type { CommandValues } from "../../config/plugin.ts";
import type { MemberTier, Tier } from "../../lib/access.ts";

/** These keys of the config, which change how a plugin's tools behave. */
export interface PluginTestOptions {
  hold?: string[];
  toolTiers?: Record<string, Tier>;
}

export interface Acting {
  /** There is one person of each tier. Default: the owner. */
  as?: MemberTier;
}

export interface ToolCallResult {
  /** `refused`: the tool is not on offer to this person. `failed`: it threw, or the arguments do not fit. */
  status: "done" | "failed" | "refused" | "held";
  /** What the model was told, or for a held call what its card says. */
  text: string;
  /** Presses Approve on a held call's card, and gives what came of the call. Rejects if the bot says no. */
  approve(who?: Acting): Promise<ToolCallResult>;
  /** Presses Deny. Rejects if the bot says no. */
  deny(who?: Acting): Promise<void>;
}

/** A running bot with one plugin. Each method but `runCommand` takes a real turn with the coordinator. */
export interface PluginTest extends AsyncDisposable {
  /** Has the model call a tool. */
  callTool(name: string, args?: object, who?: Acting): Promise<ToolCallResult>;
  /** Gives the text of the command's answer, which may be a refusal. */
  runCommand(name: string, values?: CommandValues, who?: Acting): Promise<string>;
  /** The whole system prompt that the model gets. */
  prompt(who?: Acting): Promise<string>;
  /** The names of all tools that the model is offered. */
  tools(who?: Acting): Promise<string[]>;
  /** Stops the bot and removes its folder. */
  close(): Promise<void>;
}
