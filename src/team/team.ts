import type { Config } from "../config/schema.ts";
import type { Signals } from "../store/backend.ts";
import { countOf, countUp } from "../store/counters.ts";
import type { Store } from "../store/store.ts";
import { cut, nearest } from "../text/words.ts";
import type { Effort } from "../thinking/levels.ts";
import { COORDINATOR } from "./names.ts";

interface Member {
  name: string;
  /** Where its channel goes, instead of under Agents or Groups. */
  category?: string;
  archived?: boolean;
}

export interface Agent extends Member {
  displayName: string;
  prompt: string;
  /** Unset, it follows the config. */
  model?: string;
  /** Unset, the judge chooses. */
  thinking?: Effort;
  /** The levels that people chose for it, by model. */
  remembered?: Record<string, Effort>;
  fast?: boolean;
  visibleThinking?: { on: boolean; mode: "hard" | "soft" };
  /** Names or `prefix*`. Unset, it may use all. */
  tools?: string[];
  skills?: string[];
}

export interface Group extends Member {
  members: string[];
  host: string;
}

export function isGroup(member: Agent | Group): member is Group {
  return "members" in member;
}

const VERSION = "team";
const FRESH_MS = 50;

const DEFAULT_COORDINATOR: Agent = {
  name: COORDINATOR,
  displayName: "Coordinator",
  prompt:
    "You lead the team. Answer what you can yourself, hand specialised work to teammates, and set the team up when asked.",
};

export function storedAgents(store: Store): Promise<Agent[]> {
  return readProfiles(store, "agents");
}

async function readProfiles<Profile>(store: Store, table: "agents" | "groups", name?: string): Promise<Profile[]> {
  const all = store.db.selectFrom(table).select("profile");
  const rows = await (name === undefined ? all.orderBy("name") : all.where("name", "=", name)).execute();
  return rows.map((row) => JSON.parse(row.profile));
}

/** The agents and groups. They share one set of names, and every surface sees the same team. */
export class Team {
  readonly #store: Store;
  readonly #signals: Signals;
  /** Many features ask for the same agent in one step of a turn. */
  readonly #justRead = new Map<string, Promise<Agent | Group | undefined>>();

  constructor(store: Store, signals: Signals) {
    this.#store = store;
    this.#signals = signals;
    signals.on("team", () => this.#justRead.clear());
  }

  /** The config's agents are created once. After that, chat is where they change. */
  seed(config: Config): Promise<void> {
    const seeds = config.agents.map(({ thinking, ...agent }): Agent => {
      if (!thinking || thinking === "auto" || thinking === "default") return agent;
      return { ...agent, thinking, remembered: { [agent.model ?? config.model]: thinking } };
    });
    return this.edit(async () => {
      for (const agent of [...seeds, DEFAULT_COORDINATOR]) if (!(await this.find(agent.name))) await this.save(agent);
    });
  }

  /** A transaction in which the team can be read and then saved, with no other change in between. */
  edit<T>(work: () => Promise<T>): Promise<T> {
    return this.#store.transaction(async () => {
      await this.#store.exclude(VERSION);
      return work();
    });
  }

  async save(member: Agent | Group): Promise<void> {
    const row = { name: member.name, profile: JSON.stringify(member) };
    await this.#store.db
      .insertInto(isGroup(member) ? "groups" : "agents")
      .values(row)
      .onConflict((conflict) => conflict.column("name").doUpdateSet(row))
      .execute();
    this.#store.afterCommit(() => this.#justRead.clear());
    await countUp(this.#store, VERSION);
    await this.#signals.emit("team", member.name);
  }

  /** Grows with every change, by any process. */
  version(): Promise<number> {
    return countOf(this.#store, VERSION);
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

  /** A transaction always reads afresh, since it may go on to save what it has read. */
  find(name: string): Promise<Agent | Group | undefined> {
    const read = async (): Promise<Agent | Group | undefined> =>
      (await readProfiles<Agent>(this.#store, "agents", name))[0] ??
      (await readProfiles<Group>(this.#store, "groups", name))[0];
    if (this.#store.inTransaction) return read();
    if (this.#justRead.size === 0) setTimeout(() => this.#justRead.clear(), FRESH_MS).unref();
    const member = this.#justRead.get(name) ?? read();
    this.#justRead.set(name, member);
    return member;
  }

  /** By name, or as people write it: "Researcher", "@researcher". The error lists the nearest names. */
  async lookUp(written: string): Promise<Agent | Group> {
    const exact = await this.find(written);
    if (exact) return exact;
    const wanted = written.trim().replace(/^[@#]/, "").toLowerCase();
    const all = await this.everyone();
    const found =
      all.find(({ name }) => name === wanted) ??
      all.find((member) => !isGroup(member) && member.displayName.toLowerCase() === wanted);
    if (found) return found;
    const names = all.map(({ name }) => name);
    throw new Error(
      `Nobody is named "${cut(written, 80)}". Nearest: ${nearest(wanted, names).slice(0, 10).join(", ")}.`,
    );
  }

  async agent(written: string): Promise<Agent> {
    const member = await this.lookUp(written);
    if (isGroup(member)) throw new Error(`${member.name} is a group, not an agent.`);
    return member;
  }

  /** The agent of that name, or the members of that group. */
  async agentsOf(name: string): Promise<Agent[]> {
    const member = await this.lookUp(name);
    return isGroup(member) ? Promise.all(member.members.map((each) => this.agent(each))) : [member];
  }
}
