import { activityIn } from "../../../core/activity.ts";
import { bundleOf, type Card } from "../../../core/cards.ts";
import type { Core } from "../../../core/core.ts";
import type { Page } from "../../../core/outbox/outbox.ts";
import type { Agent } from "../../../core/team/member.ts";
import { effortLabel, type Level } from "../../../lib/levels.ts";
import { wholeCallIn } from "./conversations.ts";
import { memberOf } from "./members.ts";
import { totalsBy } from "./usage.ts";
import { placeOf, type Viewer } from "./viewer.ts";
import type { Button, TeamView } from "./views.ts";

type ModelSettings = Pick<TeamView["agents"][number], "model" | "level">;

export async function teamView(viewer: Viewer): Promise<TeamView> {
  const { core } = viewer.app;
  const conversations = await viewer.conversations();
  const { states, queues } = await activityIn(core, [...conversations.values()]);
  const spent = await totalsBy(core, "agent", core.calendar.day(core.clock()));
  const settingsOf = await modelSettings(core);
  const agents: TeamView["agents"] = [];
  for (const agent of (await core.team.agents()).filter(({ archived }) => !archived)) {
    agents.push({
      ...memberOf(core, agent),
      ...(await settingsOf(agent)),
      state: states.get(agent.name) ?? "idle",
      queue: queues.get(agent.name) ?? 0,
      usd: spent.find(({ name }) => name === agent.name)?.usd ?? 0,
    });
  }
  agents.sort((a, b) => Number(a.state === "idle") - Number(b.state === "idle"));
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

/** An agent's model and level, as far as they are the same in all its conversations. */
async function modelSettings({ config, routes, chooser }: Core): Promise<(agent: Agent) => Promise<ModelSettings>> {
  const { on: isRouted } = await routes.current();
  // Finding a pin may search the whole catalogue, and hundreds of agents share a few models.
  const pins = new Map<string, Level | undefined>();
  return async ({ model: own, thinking }) => {
    const model = own ?? (isRouted ? undefined : config.model);
    if (model && !pins.has(model)) pins.set(model, await chooser.pinOf(model));
    const level = thinking ?? (model && pins.get(model));
    return { model: model ?? "by task size", level: level ? effortLabel(level) : "auto" };
  };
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
