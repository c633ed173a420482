import { countOf } from "../../store/counters.ts";
import type { Store } from "../../store/store.ts";
import type { Agent, Group } from "./member.ts";

export interface Roster {
  agents: Agent[];
  groups: Group[];
}

/** The counter that every change to the team raises. */
export const VERSION = "team";
const FRESH_MS = 50;

export function storedAgents(store: Store): Promise<Agent[]> {
  return readProfiles(store, "agents");
}

export function storedGroups(store: Store): Promise<Group[]> {
  return readProfiles(store, "groups");
}

export async function storedMember(store: Store, name: string): Promise<Agent | Group | undefined> {
  const [agent] = await readProfiles<Agent>(store, "agents", name);
  return agent ?? (await readProfiles<Group>(store, "groups", name))[0];
}

async function readProfiles<Profile>(store: Store, table: "agents" | "groups", name?: string): Promise<Profile[]> {
  const all = store.db.selectFrom(table).select("profile");
  const rows = await (name === undefined ? all.orderBy("name") : all.where("name", "=", name)).execute();
  return rows.map((row) => JSON.parse(row.profile));
}

/** The team in memory. Many features ask for it in one step of a turn, so one look at its version serves them all. */
export class RosterCache {
  readonly #store: Store;
  #known: (Roster & { version: number }) | undefined;
  #look: { at: number; roster: Promise<Roster> } | undefined;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Not for use inside a transaction, whose changes may yet be rolled back. */
  get(): Promise<Roster> {
    const now = performance.now();
    if (!this.#look || now - this.#look.at > FRESH_MS) this.#look = { at: now, roster: this.#refresh() };
    return this.#look.roster;
  }

  lookAgain(): void {
    this.#look = undefined;
  }

  async #refresh(): Promise<Roster> {
    const store = this.#store;
    const version = await countOf(store, VERSION);
    if (this.#known?.version === version) return this.#known;
    this.#known = { version, agents: await storedAgents(store), groups: await storedGroups(store) };
    return this.#known;
  }
}
