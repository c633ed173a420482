import { z } from "zod";
import { teamName } from "../../config/fields.ts";
import { announceChange } from "../../core/changes.ts";
import type { Core } from "../../core/core.ts";
import { type Call, type TurnTool, turnTool } from "../../core/feature.ts";
import { type Group, isGroup } from "../../core/team/member.ts";
import { claimName, defaultHost } from "../../core/team/rules.ts";

const members = z.array(z.string());
const FEWEST = 2;
const MOST = 6;

export function groupTools({ outbox, team }: Core): TurnTool[] {
  async function membersOf(written: string[]): Promise<string[]> {
    const agents = await Promise.all(written.map((name) => team.agent(name)));
    const archived = agents.find((agent) => agent.archived);
    if (archived) throw new Error(`${archived.name} is archived. Unarchive it first.`);
    const names = [...new Set(agents.map(({ name }) => name))];
    if (names.length < FEWEST || names.length > MOST) {
      throw new Error(`A group has ${FEWEST} to ${MOST} different agents, not ${names.length}.`);
    }
    return names;
  }

  async function save(call: Call, verb: string, group: Group, host: string | undefined): Promise<string> {
    const kept = group.members.includes(group.host) ? group.host : defaultHost(group.members);
    const chosen = host ? (await team.agent(host)).name : kept;
    if (!group.members.includes(chosen)) throw new Error(`The host must be a member: ${group.members.join(", ")}.`);
    await team.save({ ...group, host: chosen });
    const change = `${verb} the group ${group.name}: ${group.members.join(", ")}; host ${chosen}`;
    await announceChange(outbox, call, change);
    return `Done: ${change}.`;
  }

  return [
    turnTool({
      name: "group_create",
      description: `Create a channel where ${FEWEST} to ${MOST} agents talk together. The host answers when nobody else fits.`,
      parameters: z.object({ name: teamName, members, host: z.string().optional() }),
      tier: "admin",
      consequential: true,
      run: ({ name, members, host }, call) =>
        call.commit(() =>
          team.edit(async () => {
            await claimName(team, name);
            return save(call, "created", { name, members: await membersOf(members), host: "" }, host);
          }),
        ),
    }),
    turnTool({
      name: "group_update",
      description: "Replace a group's members or host.",
      parameters: z.object({ name: z.string(), members: members.optional(), host: z.string().optional() }),
      tier: "admin",
      consequential: true,
      run: ({ name, members, host }, call) =>
        call.commit(() =>
          team.edit(async () => {
            if (!members && !host) throw new Error("Nothing was changed: give members, host or both.");
            const group = await team.lookUp(name);
            if (!isGroup(group)) throw new Error(`${group.name} is an agent, not a group.`);
            return save(
              call,
              "changed",
              { ...group, members: members ? await membersOf(members) : group.members },
              host,
            );
          }),
        ),
    }),
  ];
}
