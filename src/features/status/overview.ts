import { COORDINATOR } from "../../config/names.ts";
import { type Activity, activityIn } from "../../core/activity.ts";
import type { Core } from "../../core/core.ts";
import type { Job } from "../../core/jobs/job.ts";
import { type Agent, type Group, isGroup } from "../../core/team/member.ts";
import type { Asker } from "../../core/team/team.ts";
import { effortLabel } from "../../lib/levels.ts";
import { plain } from "../../lib/text/fence.ts";
import { count, cut } from "../../lib/text/words.ts";

/** Kept free for the line that counts what is not listed. */
const LAST_LINE = 60;

/** A line for each agent, the busy ones first, and for each group. It holds no clock, so it changes only with them. */
export async function overview(
  core: Core<"chat" | "turns" | "team" | "models">,
  asker: Asker,
  limit: number,
): Promise<string> {
  const activity = { ...(await activityIn(core, await core.conversations.all())), jobs: await core.jobs.unfinished() };
  const { states, jobs } = activity;
  const isIdle = ({ name }: Agent): number => Number(!states.has(name) && !jobs.some(({ agent }) => agent === name));
  const { agents: everyone, groups: allGroups } = await core.team.roster(asker);
  const agents = everyone.filter(({ archived }) => !archived).sort((a, b) => isIdle(a) - isIdle(b));
  const groups = allGroups.filter(({ archived }) => !archived);

  const lines: string[] = [];
  for (const member of [...agents, ...groups]) {
    const line = isGroup(member) ? groupLine(member, activity) : await agentLine(core, member, activity);
    if ([...lines, line].join("\n").length > limit - LAST_LINE) break;
    lines.push(line);
  }
  const more = agents.length + groups.length - lines.length;
  const archived = everyone.length - agents.length;
  const rest = [more > 0 && `and ${more} more`, archived > 0 && `${archived} archived`].filter(Boolean).join("; ");
  return [...lines, rest].filter(Boolean).join("\n");
}

async function agentLine(
  { conversations, sessions, chooser }: Core<"chat" | "turns" | "models">,
  agent: Agent,
  activity: Activity & { jobs: Job[] },
): Promise<string> {
  const { name, displayName } = agent;
  const home = conversations.homeId(name);
  const { ref, route } = await chooser.intended(agent, home);
  const thinking = agent.thinking ?? route?.thinking ?? (await chooser.pinOf(ref));
  const [session] = await sessions.live(home, name);
  const { level, contextUse = 0 } = session?.state ?? {};
  const auto = level ? `auto (${level})` : "auto";
  const jobs = activity.jobs.filter((job) => job.agent === name);
  return [
    `**${plain(displayName)}** (${name})`,
    plain(ref),
    `think:${thinking ? effortLabel(thinking) : auto}`,
    activity.states.get(name) ?? "idle",
    `queue ${activity.queues.get(name) ?? 0}`,
    `context ${Math.ceil(contextUse * 100)}%`,
    describeJobs(jobs, conversations.homeId(COORDINATOR)),
  ].join(" · ");
}

function groupLine({ name, members }: Group, { queues }: Activity): string {
  return `**#${name}** · ${members.join(", ")} · queue ${queues.get(name) ?? 0}`;
}

/** Only jobs from the entry channel are named: any other place may be hidden from some who read this. */
function describeJobs(jobs: Job[], entry: string): string {
  const running = jobs.filter(({ state }) => state === "running");
  const titles = running.filter(({ conversation }) => conversation === entry).map(({ title }) => plain(cut(title, 40)));
  const named = titles.length > 0 ? ` (${titles.join(", ")})` : "";
  const waiting = jobs.length > running.length ? `, ${jobs.length - running.length} waiting` : "";
  return count(running.length, "task") + named + waiting;
}
