import { announceChange } from "../../core/changes.ts";
import type { Core } from "../../core/core.ts";
import { createGroup, FEWEST, groupChanges, MOST, newGroup, updateGroup } from "../../core/editing/groups.ts";
import type { Group } from "../../core/team/member.ts";
import { type Call, type TurnTool, turnTool } from "../../core/tool.ts";

export function groupTools({ outbox, team }: Core<"chat" | "team">): TurnTool[] {
  async function announce(call: Call, verb: string, { name, members, host }: Group): Promise<string> {
    const change = `${verb} the group ${name}: ${members.join(", ")}; host ${host}`;
    await announceChange(outbox, call, change);
    return `Done: ${change}.`;
  }

  return [
    turnTool({
      name: "group_create",
      seldom: true,
      description: `Create a channel where ${FEWEST} to ${MOST} agents talk together. The host answers when nobody else fits.`,
      parameters: newGroup,
      tier: "admin",
      consequential: true,
      run: (fields, call) =>
        call.commit(async () => announce(call, "created", await createGroup(team, fields, call.person))),
    }),
    turnTool({
      name: "group_update",
      seldom: true,
      description: "Replace a group's members or host.",
      parameters: groupChanges,
      tier: "admin",
      consequential: true,
      run: (changes, call) =>
        call.commit(async () => announce(call, "changed", await updateGroup(team, changes, call.person))),
    }),
  ];
}
