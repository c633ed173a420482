// Creating and changing groups, for tools and the console alike.
import { z } from "zod";
import { teamName } from "../../config/fields.ts";
import { type Group, isGroup } from "../team/member.ts";
import { defaultHost } from "../team/rules.ts";
import type { Asker, Team } from "../team/team.ts";

export const FEWEST = 2;
export const MOST = 6;

const members = z.array(z.string());
export const newGroup = z.object({ name: teamName, members, host: z.string().optional() });
export const groupChanges = z.object({ name: z.string(), members: members.optional(), host: z.string().optional() });

export function createGroup(
  team: Team,
  { name, members, host }: z.output<typeof newGroup>,
  asker?: Asker,
): Promise<Group> {
  return team.edit(async () => {
    await team.requireFree(name);
    return save(team, { name, members: await membersOf(team, members, asker), host: "" }, host);
  });
}

export function updateGroup(
  team: Team,
  { name, members, host }: z.output<typeof groupChanges>,
  asker?: Asker,
): Promise<Group> {
  return team.edit(async () => {
    if (!members && !host) throw new Error("Nothing was changed: give members, host or both.");
    const group = await team.lookUp(name, asker);
    if (!isGroup(group)) throw new Error(`${group.name} is an agent, not a group.`);
    return save(team, { ...group, members: members ? await membersOf(team, members, asker) : group.members }, host);
  });
}

async function membersOf(team: Team, written: string[], asker?: Asker): Promise<string[]> {
  const agents = await Promise.all(written.map((name) => team.agent(name, asker)));
  const archived = agents.find((agent) => agent.archived);
  if (archived) throw new Error(`${archived.name} is archived. Unarchive it first.`);
  const names = [...new Set(agents.map(({ name }) => name))];
  if (names.length < FEWEST || names.length > MOST) {
    throw new Error(`A group has ${FEWEST} to ${MOST} different agents, not ${names.length}.`);
  }
  return names;
}

async function save(team: Team, group: Group, host: string | undefined): Promise<Group> {
  const kept = group.members.includes(group.host) ? group.host : defaultHost(group.members);
  const chosen = host ? (await team.agent(host)).name : kept;
  if (!group.members.includes(chosen)) throw new Error(`The host must be a member: ${group.members.join(", ")}.`);
  const saved = { ...group, host: chosen };
  await team.save(saved);
  return saved;
}
