import type { Tasks } from "../delegation/tasks.ts";
import type { Agent, Team } from "../team/team.ts";
import { plain } from "../text/fence.ts";
import { count } from "../text/words.ts";
import type { ModelChooser } from "../thinking/chooser.ts";
import { effortLabel } from "../thinking/levels.ts";
import type { Cards } from "../turns/cards.ts";
import type { Core } from "../turns/core.ts";

export interface StatusParts {
  core: Core;
  team: Team;
  chooser: ModelChooser;
  cards: Cards;
  tasks: Tasks;
}

/** A line for each agent, the busy ones first, and for each group. It holds no clock, so it changes only with them. */
export async function overview({ core, team, chooser, cards, tasks }: StatusParts, limit: number): Promise<string> {
  const { conversations, turns, inbox, sessions } = core;
  const hosts = new Map((await conversations.all()).map(({ id, host }) => [id, host]));
  const running = (await turns.running()).filter(({ conversation }) => hosts.has(conversation));
  const backlog = [...(await inbox.backlog())];
  const research = await tasks.unfinished();
  const waiting = await cards.openIn();
  const queueOf = (name: string): number =>
    backlog.reduce((total, [conversation, rows]) => total + (hosts.get(conversation) === name ? rows : 0), 0);

  function stateOf({ name }: Agent): string {
    if (running.some(({ plan, conversation }) => (plan?.agent ?? hosts.get(conversation)) === name)) return "busy";
    return waiting.some(({ agent }) => agent === name) ? "waiting for an answer" : "idle";
  }

  async function lineOf(agent: Agent): Promise<string> {
    const home = conversations.homeId(agent.name);
    const { ref } = await chooser.intended(agent, home);
    const { level, contextUse = 0 } = (await sessions.live(home, agent.name))[0]?.state ?? {};
    const auto = level ? `auto (${level})` : "auto";
    return [
      `**${plain(agent.displayName)}** (${agent.name})`,
      plain(ref),
      `think:${agent.thinking ? effortLabel(agent.thinking) : auto}`,
      stateOf(agent),
      `queue ${queueOf(agent.name)}`,
      `context ${Math.ceil(contextUse * 100)}%`,
      count(research.filter((task) => task.agent === agent.name).length, "task"),
    ].join(" · ");
  }

  const everyone = await team.agents();
  const isIdle = (agent: Agent): number => Number(stateOf(agent) === "idle");
  const agents = everyone.filter(({ archived }) => !archived).sort((a, b) => isIdle(a) - isIdle(b));
  const groups = (await team.groups()).filter(({ archived }) => !archived);
  const archived = everyone.length - agents.length;
  const entries = [
    ...agents.map((agent) => () => lineOf(agent)),
    ...groups.map(
      ({ name, members }) =>
        async () =>
          `**#${name}** · ${members.join(", ")} · queue ${queueOf(name)}`,
    ),
  ];

  const lines: string[] = [];
  for (const entry of entries) {
    const line = await entry();
    if ([...lines, line].join("\n").length > limit - 60) break;
    lines.push(line);
  }
  const more = entries.length - lines.length;
  const rest = [more > 0 && `and ${more} more`, archived > 0 && `${archived} archived`].filter(Boolean).join("; ");
  return [...lines, rest].filter(Boolean).join("\n");
}
