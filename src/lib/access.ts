/** The tiers of those who have access. */
export const MEMBER_TIERS = ["member", "admin", "owner"] as const;
export type MemberTier = (typeof MEMBER_TIERS)[number];
/** A guest is anyone else, and only while writing to an agent that is open to guests, in one of its `channels`. */
export const TIERS = ["guest", ...MEMBER_TIERS] as const;
export type Tier = (typeof TIERS)[number];

export interface Person {
  id: string;
  name: string;
}

/** A person whom the bot hears. */
export interface Speaker extends Person {
  tier: Tier;
}

interface Circle {
  users: string[];
  roles: string[];
  everyone?: boolean;
}

export interface Access {
  admins: Circle;
  members: Circle;
}

export function reaches(tier: Tier, needed: Tier): boolean {
  return TIERS.indexOf(tier) >= TIERS.indexOf(needed);
}

/** The person at no higher tier than `ceiling`. */
export function capped(person: Speaker | undefined, ceiling: Tier | undefined): Speaker | undefined {
  return person && ceiling && reaches(person.tier, ceiling) ? { ...person, tier: ceiling } : person;
}

/** `roles` is undefined for someone who is not on the server: `everyone` does not include them. */
export function tierOf(access: Access, ownerId: string, id: string, roles: string[] | undefined): Tier | undefined {
  const within = (circle: Circle): boolean =>
    circle.users.includes(id) ||
    (roles !== undefined && (circle.everyone === true || circle.roles.some((role) => roles.includes(role))));
  if (id === ownerId) return "owner";
  if (within(access.admins)) return "admin";
  return within(access.members) ? "member" : undefined;
}

/** The id of whoever is at the terminal, until the owner's Discord id is known. */
export const TERMINAL_PERSON = "terminal";

const TRIGGER = "trigger:";

/** Stands in for a person in the work that a trigger starts. */
export function triggerPerson(name: string): Person {
  return { id: TRIGGER + name, name };
}

/** The name of the trigger that a person's id stands for, if it does. */
export function triggerOf(id: string): string | undefined {
  return id.startsWith(TRIGGER) ? id.slice(TRIGGER.length) : undefined;
}
