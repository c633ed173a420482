import { HTTPException } from "hono/http-exception";
import type { Core } from "../../../core/core.ts";
import { agentChanges, newAgent, prepareCreation, prepareUpdate } from "../../../core/editing/agents.ts";
import { createGroup, groupChanges, newGroup, updateGroup } from "../../../core/editing/groups.ts";
import { type Agent, type Group, isGroup } from "../../../core/team/member.ts";
import { brief } from "../../../lib/text/words.ts";
import type { Fields, Member, MemberView } from "./views.ts";

const LISTS = ["members", "tools", "skills"];

export function memberOf({ secrets }: Core, member: Agent | Group): Member {
  const { name, archived = false } = member;
  if (isGroup(member)) return { name, title: `#${name}`, archived, members: member.members };
  return { name, title: member.displayName, archived, role: brief(secrets.redact(member.prompt).slice(0, 400), 120) };
}

export async function memberView({ team, store }: Core, name: string): Promise<MemberView> {
  // A transaction reads past the roster's cache.
  const member = await store.transaction(() => team.lookUp(name));
  const earlier = await team.earlierPrompts(member.name);
  return { isGroup: isGroup(member), archived: member.archived === true, fields: fieldsOf(member), earlier };
}

export async function createMember(core: Core, kind: "agent" | "group", fields: Fields): Promise<void> {
  if (kind === "group") await createGroup(core.team, newGroup.parse(argumentsOf(fields)));
  else await (await prepareCreation(core, newAgent.parse(argumentsOf(fields))))();
}

/** `seen` is what each changed field held when its edit began. Nothing is saved over a change that was made since. */
export async function updateMember(core: Core, name: string, changes: Fields, seen: Fields): Promise<void> {
  const { team, secrets } = core;
  const given = { ...argumentsOf(changes), name };
  const update = isGroup(await team.lookUp(name))
    ? () => updateGroup(team, groupChanges.parse(given))
    : await prepareUpdate(core, agentChanges.parse(given));
  await team.edit(async () => {
    const now = fieldsOf(await team.lookUp(name));
    const overtaken = Object.keys(changes).filter(
      (key) => ![seen[key], changes[key]].includes(secrets.redact(now[key] ?? "")),
    );
    if (overtaken.length > 0) {
      throw new HTTPException(409, { message: `Not saved: someone has changed ${overtaken.join(", ")} meanwhile.` });
    }
    await update();
  });
}

/** The keys are those of the tools' arguments. */
function fieldsOf(member: Agent | Group): Fields {
  if (isGroup(member)) return { members: member.members.join(", "), host: member.host };
  const { displayName, prompt, model = "default", thinking = "auto", tools = ["*"], skills = [] } = member;
  return { display_name: displayName, prompt, model, thinking, tools: tools.join(", "), skills: skills.join(", ") };
}

function argumentsOf(fields: Fields): Record<string, string | string[]> {
  return Object.fromEntries(
    Object.entries(fields).map(([key, value]) => [key, LISTS.includes(key) ? (value.match(/[^\s,]+/g) ?? []) : value]),
  );
}
