import { reaches, type Tier } from "../../lib/access.ts";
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
  /** The lowest tier that may talk to it. Unset, that is member. */
  access?: Tier;
  /** Channels of people's in which it answers, by the surface's ids. */
  channels?: string[];
}

export interface Group extends Member {
  members: string[];
  host: string;
}

export function isGroup(member: Agent | Group): member is Group {
  return "members" in member;
}

/** A group is as closed as the most closed of its members, since everyone there reads what that one says. */
export function accessOf(member: Agent | Group, agents: Agent[]): Tier {
  if (!isGroup(member)) return member.access ?? "member";
  const tiers = agents.flatMap(({ name, access }) => (member.members.includes(name) && access) || []);
  return tiers.reduce((highest, tier) => (reaches(tier, highest) ? tier : highest), "member");
}

/** Whether members may not talk to it, or learn of it. */
export function isClosed({ access = "member" }: Agent): boolean {
  return !reaches("member", access);
}
