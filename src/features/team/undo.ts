import { isDeepStrictEqual } from "node:util";
import type { Core } from "../../core/core.ts";
import type { Agent, Group } from "../../core/team/member.ts";
import { MEMBER } from "../../core/team/team.ts";

type Fields = Record<string, unknown>;

/** Takes back what a turn, or an undo, did to agents and groups, field by field. Returns what it had to leave. */
export async function undoTeamChanges(
  { revisions, team, archive }: Core<"turns" | "team">,
  turn: number,
): Promise<string[]> {
  const all = await revisions.of<Agent | Group>(turn, MEMBER);
  const left: string[] = [];
  const created = all.flatMap(({ before, after }) => (before ? [] : (after?.name ?? [])));
  // First, because archiving locks conversations, and those are locked before the team.
  for (const name of created) {
    await archive.put(name, "an undo");
    left.push(`${name} was archived and not deleted, so its channel stays.`);
  }
  for (const { before, after } of all) {
    if (!before || !after || created.includes(after.name)) continue;
    await team.edit(async () => {
      const now = await team.lookUp(after.name);
      const [was, became, is] = [{ ...before }, { ...after }, { ...now }] as [Fields, Fields, Fields];
      const changed = Object.keys({ ...was, ...became }).filter((key) => !isDeepStrictEqual(was[key], became[key]));
      const intact = changed.filter((key) => isDeepStrictEqual(is[key], became[key]));
      const spared = changed.filter((key) => !intact.includes(key) && !isDeepStrictEqual(is[key], was[key]));
      await team.save({ ...now, ...Object.fromEntries(intact.map((key) => [key, was[key]])) });
      if (spared.length > 0) left.push(`Changed since, so spared: ${now.name}'s ${spared.join(", ")}`);
    });
  }
  return left;
}
