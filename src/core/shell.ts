import type { Socket } from "node:net";
import type { Author } from "../lib/versions/versions.ts";
import type { Scope } from "./scope/scope.ts";
import type { Call, TurnTool } from "./tool.ts";

/** A command of the bot's own. It passes no guard. */
export interface BotCommand {
  text: string;
  /** Whose name its commits bear. */
  agent?: string;
  seconds?: number;
  /** In the sandbox: all the hosts that it may reach, and further folders that it may read. */
  hosts?: string[];
  readable?: string[];
  /** It gets no `sandbox.env`. */
  offline?: boolean;
  /** Without one, no versions are kept of what it changes. */
  author?: Author;
}

/** The agents' shell, as features other than the workspace's use it. */
export interface ScopedShell {
  mode(): Promise<"virtual" | "sandbox" | "host">;
  /** The tool with which agents run commands. Whoever may not use it may not have the bot run one either. */
  tool: Pick<TurnTool, "name" | "tier">;
  /** Why that tool would hold this command, if it would. */
  whyHeld(scope: Scope, command: string, call: Call): Promise<string | boolean | undefined>;
  /** A connection to a server that a command has started on its sandbox's own loopback, if one listens there. */
  connect(scope: Scope, port: number): Promise<Socket | undefined>;
  /** Throws only if the command was not run. `refused` has the hosts that it was kept from. */
  run(
    scope: Scope,
    command: BotCommand,
    signal: AbortSignal,
  ): Promise<{ text: string; failed: boolean; refused: string[] }>;
}
