import type { Effort } from "../../lib/levels.ts";

interface Member {
  name: string;
  /** Where its channel goes, instead of under Agents or Groups. */
  category?: string;
  archived?: boolean;
}

export interface Agent extends Member {
  displayName: string;
  prompt: string;
  /** Unset, it follows the config. */
  model?: string;
  /** Unset, the judge chooses. */
  thinking?: Effort;
  /** The levels that people chose for it, by model. */
  remembered?: Record<string, Effort>;
  fast?: boolean;
  visibleThinking?: { on: boolean; mode: "hard" | "soft" };
  /** Names or `prefix*`. Unset, it may use all. */
  tools?: string[];
  skills?: string[];
}

export interface Group extends Member {
  members: string[];
  host: string;
}

export function isGroup(member: Agent | Group): member is Group {
  return "members" in member;
}
