import { activityIn } from "../../../core/activity.ts";
import { bundleOf, type Card } from "../../../core/cards.ts";
import type { Core } from "../../../core/core.ts";
import type { Page } from "../../../core/outbox/outbox.ts";
import { effortLabel } from "../../../lib/levels.ts";
import { wholeCallIn } from "./conversations.ts";
import { memberOf } from "./members.ts";
import { totalsBy } from "./usage.ts";
import { placeOf, type Viewer } from "./viewer.ts";
import type { Button, TeamView } from "./views.ts";

export async function teamView(viewer: Viewer): Promise<TeamView> {
  const { core } = viewer.app;
  const conversations = await viewer.conversations();
  const { states, queues } = await activityIn(core, [...conversations.values()]);
  const spent = await totalsBy(core, "agent", core.calendar.day(core.clock()));
  const agents = (await core.team.agents())
    .filter(({ archived }) => !archived)
    .map((agent) => ({
      ...memberOf(core, agent),
      model: agent.model ?? core.config.model,
      level: agent.thinking ? effortLabel(agent.thinking) : "auto",
      state: states.get(agent.name) ?? "idle",
      queue: queues.get(agent.name) ?? 0,
      usd: spent.find(({ name }) => name === agent.name)?.usd ?? 0,
    }))
    .sort((a, b) => Number(a.state === "idle") - Number(b.state === "idle"));
  const jobs = (await core.jobs.unfinishedOnAnySurface()).flatMap(({ id, title, agent, state, at, conversation }) => {
    const where = conversations.get(conversation);
    return where ? { id, title, agent, state, at, place: placeOf(where) } : [];
  });
  const cards: TeamView["cards"] = [];
  for (const card of await core.cards.openIn()) {
    const where = conversations.get(card.conversation);
    const { id, agent, text } = card;
    if (where) cards.push({ id, agent, text, place: placeOf(where), ...(await postOf(core, card)) });
  }
  return { agents, jobs, cards };
}

async function postOf({ store }: Core, card: Card): Promise<{ buttons: Button[]; whole?: string }> {
  const rows = await store.db
    .selectFrom("outbox")
    .select(["post", "file"])
    .where("bundle", "=", bundleOf(card))
    .execute();
  return {
    buttons: rows.flatMap(({ post }) => (JSON.parse(post ?? "{}") as Page).buttons ?? []),
    whole: wholeCallIn(rows.find(({ file }) => file)?.file ?? null),
  };
}

export async function stopJob(viewer: Viewer, id: string): Promise<void> {
  const { jobs } = viewer.app.core;
  await viewer.conversation((await jobs.get(id))?.conversation);
  await jobs.stop(id, viewer.owner.name);
}
