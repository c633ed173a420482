import { COORDINATOR, DASHBOARD } from "../../config/names.ts";
import type { Config } from "../../config/schema.ts";
import { reaches, type Speaker } from "../../lib/access.ts";
import { cut, nearest } from "../../lib/text/words.ts";
import type { Clock } from "../../lib/time.ts";
import type { Signals } from "../../store/backend.ts";
import { countOf, countUp } from "../../store/counters.ts";
import { Setting } from "../../store/settings.ts";
import type { Store } from "../../store/store.ts";
import { Revisions } from "../records/revisions.ts";
import { type Agent, accessOf, type Group, isGroup } from "./member.ts";
import { closedReason } from "./rules.ts";

/** The kind of the revisions that `save` records. */
export const MEMBER = "member";
/** The counter that every change to the team raises. */
const VERSION = "team";

export type Asker = Pick<Speaker, "tier">;

interface EarlierPrompt {
  prompt: string;
  replacedAt: number;
}

const DEFAULT_COORDINATOR: Agent = {
  name: COORDINATOR,
  displayName: "Coordinator",
  prompt:
    "You lead the team. Answer what you can yourself, hand specialised work to teammates, and set the team up when asked.",
};

/** The agents and groups. They share one set of names, and every surface sees the same team. */
export class Team {
  readonly #store: Store;
  readonly #signals: Signals;
  readonly #revisions: Revisions;
  readonly #clock: Clock;

  constructor(store: Store, signals: Signals, revisions = new Revisions(store), clock: Clock = Date.now) {
    this.#clock = clock;
    this.#revisions = revisions;
    this.#store = store;
    this.#signals = signals;
  }

  /**
   * The config's agents are created once. After that, chat is where they change. Only a change to an agent's `access` or
   * `channels` in the config is taken up, since an owner who closes one there must not be left with it open.
   */
  seed(config: Config): Promise<void> {
    const seeds = config.agents.map(({ thinking, ...agent }): Agent => {
      if (!thinking || thinking === "auto" || thinking === "default") return agent;
      return { ...agent, thinking, remembered: { [agent.model ?? config.model]: thinking } };
    });
    return this.edit(async () => {
      for (const agent of [...seeds, DEFAULT_COORDINATOR]) if (!(await this.find(agent.name))) await this.save(agent);
      const seeded = new Setting<Record<string, Pick<Agent, "access" | "channels">>>(this.#store, "team.seeded");
      const last = (await seeded.get()) ?? {};
      const set = seeds.filter(({ access, channels }) => access || channels);
      const now = Object.fromEntries(set.map(({ name, access, channels }) => [name, { access, channels }]));
      if (JSON.stringify(last) === JSON.stringify(now)) return;
      for (const seed of seeds) {
        const stored = await this.find(seed.name);
        for (const key of ["access", "channels"] as const) {
          if (stored && String(seed[key]) !== String(last[seed.name]?.[key]))
            Object.assign(stored, { [key]: seed[key] });
        }
        if (stored && (now[seed.name] || last[seed.name])) await this.save(stored);
      }
      await seeded.set(now);
    });
  }

  /** A transaction in which the team can be read and then saved, with no other change in between. */
  edit<T>(work: () => Promise<T>): Promise<T> {
    return this.#store.exclusively(VERSION, work);
  }

  async save(member: Agent | Group): Promise<void> {
    const before = await this.find(member.name);
    await this.#revisions.record(MEMBER, () => ({ before, after: member }));
    if (before && !isGroup(before) && !isGroup(member) && before.prompt !== member.prompt) {
      const replaced = { prompt: before.prompt, replacedAt: this.#clock() };
      await this.#prompts(member.name).set([replaced, ...(await this.earlierPrompts(member.name))]);
    }
    const row = { name: member.name, profile: JSON.stringify(member) };
    await this.#store.upsert(isGroup(member) ? "groups" : "agents", "name", row);
    await countUp(this.#store, VERSION);
    await this.#signals.emit("team", member.name);
  }

  /** Newest first. They are kept for good. */
  async earlierPrompts(agent: string): Promise<EarlierPrompt[]> {
    return (await this.#prompts(agent).get()) ?? [];
  }

  #prompts(agent: string): Setting<EarlierPrompt[]> {
    return new Setting(this.#store, `prompts/${agent}`);
  }

  /** Grows with every change, by any process. */
  version(): Promise<number> {
    return countOf(this.#store, VERSION);
  }

  /** Those that a tier may talk to. */
  async roster({ tier }: Asker): Promise<{ agents: Agent[]; groups: Group[] }> {
    const [agents, groups] = [await this.agents(), await this.groups()];
    const isOpen = (member: Agent | Group): boolean => reaches(tier, accessOf(member, agents));
    return { agents: agents.filter(isOpen), groups: groups.filter(isOpen) };
  }

  isOpenTo(asker: Asker, name: string): Promise<boolean> {
    return isOpenTo(this.#store, asker, name);
  }

  /** The agent that answers in a channel of people's. */
  async serving(channel: string): Promise<Agent | undefined> {
    return (await this.agents()).find(({ channels, archived }) => !archived && channels?.includes(channel));
  }

  agents(): Promise<Agent[]> {
    return storedAgents(this.#store);
  }

  groups(): Promise<Group[]> {
    return readProfiles(this.#store, "groups");
  }

  async everyone(): Promise<(Agent | Group)[]> {
    return [...(await this.agents()), ...(await this.groups())];
  }

  async group(name: string): Promise<Group | undefined> {
    const member = await this.find(name);
    return member && isGroup(member) ? member : undefined;
  }

  async find(name: string): Promise<Agent | Group | undefined> {
    const [agent] = await readProfiles<Agent>(this.#store, "agents", name);
    return agent ?? (await readProfiles<Group>(this.#store, "groups", name))[0];
  }

  /** Throws if an agent or a group has the name, or the bot needs it. */
  async requireFree(name: string): Promise<void> {
    const taken = await this.find(name);
    if (taken?.archived) throw new Error(`${name} exists and is archived. Unarchive it, or choose another name.`);
    if (taken || name === DASHBOARD) throw new Error(`The name ${name} is taken. Choose another.`);
  }

  /**
   * By name, or as people write it: "Researcher", "@researcher". The error lists the nearest names. Give the `asker`
   * wherever a person or a model has written the name: it is refused if it is closed to them.
   */
  async lookUp(written: string, asker?: Asker): Promise<Agent | Group> {
    const wanted = written.trim().replace(/^[@#]/, "").toLowerCase();
    const found =
      (await this.find(written)) ??
      (await this.find(wanted)) ??
      (await this.agents()).find(({ displayName }) => displayName.toLowerCase() === wanted);
    if (found && asker && !(await this.isOpenTo(asker, found.name))) throw new Error(closedReason(found.name));
    if (found) return found;
    const { agents, groups } = await this.roster(asker ?? { tier: "owner" });
    const names = [...agents, ...groups].map(({ name }) => name);
    throw new Error(
      `Nobody is named "${cut(written, 80)}". Nearest: ${nearest(wanted, names).slice(0, 10).join(", ")}.`,
    );
  }

  async agent(written: string, asker?: Asker): Promise<Agent> {
    const member = await this.lookUp(written, asker);
    if (isGroup(member)) throw new Error(`${member.name} is a group, not an agent.`);
    return member;
  }

  /** The agent of that name, or the members of that group. */
  async agentsOf(name: string): Promise<Agent[]> {
    const member = await this.lookUp(name);
    return isGroup(member) ? Promise.all(member.members.map((each) => this.agent(each))) : [member];
  }
}

/** Whether a tier may talk to an agent or a group. A name that nobody has is open to members. */
export async function isOpenTo(store: Store, { tier }: Asker, name: string): Promise<boolean> {
  if (tier === "owner") return true;
  const [agent] = await readProfiles<Agent>(store, "agents", name);
  const [group] = agent ? [] : await readProfiles<Group>(store, "groups", name);
  return reaches(tier, group ? accessOf(group, await storedAgents(store)) : (agent?.access ?? "member"));
}

export function storedAgents(store: Store): Promise<Agent[]> {
  return readProfiles(store, "agents");
}

async function readProfiles<Profile>(store: Store, table: "agents" | "groups", name?: string): Promise<Profile[]> {
  const all = store.db.selectFrom(table).select("profile");
  const rows = await (name === undefined ? all.orderBy("name") : all.where("name", "=", name)).execute();
  return rows.map((row) => JSON.parse(row.profile));
}
