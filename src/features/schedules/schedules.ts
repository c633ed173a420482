import type { Selectable } from "kysely";
import type { Core } from "../../core/core.ts";
import { KnownLinks, scopesOf } from "../../core/inbox/known-links.ts";
import { linksIn, linksWritten } from "../../core/inbox/links.ts";
import type { Call } from "../../core/tool.ts";
import type { Person, Speaker, Tier } from "../../lib/access.ts";
import type { Tables } from "../../store/tables.ts";

export interface Schedule {
  id: number;
  conversation: string;
  agent: string;
  person: Person;
  /** That of the work that made it. */
  ceiling?: Tier;
  title: string;
  prompt: string;
  /** Unset for one that runs once. */
  cron?: string;
  /** Null while it is paused. */
  dueAt: number | null;
  failuresInARow: number;
}

/** The kind of their revisions. */
export const SCHEDULE = "schedule";

/** The stored schedules. */
export class Schedules {
  readonly #core: Core<"chat" | "turns">;

  constructor(core: Core<"chat" | "turns">) {
    this.#core = core;
  }

  /** A transaction in which schedules can be read and then saved, with no other change in between. */
  edit<T>(work: () => Promise<T>): Promise<T> {
    return this.#core.store.exclusively("schedules", work);
  }

  async add(schedule: Omit<Schedule, "id">): Promise<Schedule> {
    const insert = this.#core.store.db.insertInto("schedules").values(rowOf(schedule));
    const added = { ...schedule, ...(await insert.returning("id").executeTakeFirstOrThrow()) };
    await this.#core.revisions.record(SCHEDULE, () => ({ after: added }));
    return added;
  }

  /** Lets runs open the links in what a call wrote: all if a person approved it, or else those it could open itself. */
  async admitLinks({ turn, approved }: Call, conversation: string, written: (string | undefined)[]): Promise<void> {
    const links = new KnownLinks(this.#core);
    const scopes = scopesOf(turn.conversation.id, turn.plan.context);
    for (const page of new Set(linksWritten(written.join("\n")))) {
      if (approved || (await links.has(scopes, page))) await links.add([conversation], [page]);
    }
  }

  /** The links in a schedule's prompt that its runs cannot open. */
  async closedLinks({ conversation, prompt }: Schedule): Promise<string[]> {
    const links = new KnownLinks(this.#core);
    const closed = new Set<string>();
    for (const word of prompt.split(/\s+/)) {
      const readings = linksIn(word);
      const known = await Promise.all(readings.map((page) => links.has([conversation], page)));
      if (!known.includes(true)) for (const page of readings.slice(-1)) closed.add(page);
    }
    return [...closed];
  }

  /** With the id that it had. */
  async putBack({ id, ...schedule }: Schedule): Promise<void> {
    await this.#core.revisions.record(SCHEDULE, () => ({ after: { id, ...schedule } }));
    await this.#core.store.db
      .insertInto("schedules")
      .values({ id, ...rowOf(schedule) })
      .execute();
  }

  async save({ id, ...schedule }: Schedule): Promise<void> {
    await this.#core.revisions.record(SCHEDULE, async () => ({
      before: await this.get(id),
      after: { id, ...schedule },
    }));
    await this.#core.store.db.updateTable("schedules").set(rowOf(schedule)).where("id", "=", id).execute();
  }

  async remove(id: number): Promise<void> {
    await this.#core.revisions.record(SCHEDULE, async () => ({ before: await this.get(id) }));
    await this.#core.store.db.deleteFrom("schedules").where("id", "=", id).execute();
  }

  async get(id: number): Promise<Schedule | undefined> {
    const row = await this.#core.store.db.selectFrom("schedules").selectAll().where("id", "=", id).executeTakeFirst();
    return row && parsed(row);
  }

  /** People manage their own, and the owner manages all. */
  async managedBy(person: Speaker): Promise<Schedule[]> {
    const all = this.#core.store.db.selectFrom("schedules").selectAll().orderBy("id");
    return (await (person.tier === "owner" ? all : all.where("person", "=", person.id)).execute()).map(parsed);
  }

  async require(person: Speaker, written: number | string): Promise<Schedule> {
    const id = Number.parseInt(String(written).replace(/^#/, ""), 10);
    const schedule = (await this.managedBy(person)).find((each) => each.id === id);
    if (!schedule) throw new Error(`${person.name} has no schedule with that id. List the schedules to see their ids.`);
    return schedule;
  }

  /** Those of this surface whose time has come. */
  async due(): Promise<Schedule[]> {
    const { store, clock, conversations } = this.#core;
    const rows = await store.db
      .selectFrom("schedules")
      .selectAll()
      .where("due_at", "<=", clock())
      .where("conversation", "like", conversations.ours)
      .orderBy("due_at")
      .execute();
    return rows.map(parsed);
  }

  async isDirect({ conversation }: Schedule): Promise<boolean> {
    return (await this.#core.conversations.get(conversation))?.kind === "direct";
  }

  /** As it may be told of in a conversation: a direct message's schedule has its title and prompt only there. */
  async seenFrom(conversation: string | undefined, schedule: Schedule): Promise<Schedule> {
    const isConcealed = schedule.conversation !== conversation && (await this.isDirect(schedule));
    return isConcealed ? { ...schedule, title: "", prompt: "" } : schedule;
  }

  /** Those that a person manages, as they may be told of in a conversation. */
  async listIn(conversation: string | undefined, person: Speaker): Promise<Schedule[]> {
    const seen: Schedule[] = [];
    for (const schedule of await this.managedBy(person)) seen.push(await this.seenFrom(conversation, schedule));
    return seen;
  }

  /** Names the maker to anyone else. */
  describe(schedule: Schedule, reader: Person): string {
    const { cron, dueAt, agent, person } = schedule;
    const { calendar, clock } = this.#core;
    const next = dueAt === null ? "paused" : `next run ${calendar.inWords(dueAt, clock())}`;
    const maker = person.id === reader.id ? "" : ` for ${person.name}`;
    return `${nameOf(schedule)}${maker} with ${agent}, ${cron ? `repeats (${cron})` : "once"}, ${next}`;
  }
}

export function nameOf({ id, title }: Schedule): string {
  return title ? `#${id} "${title}"` : `#${id} (from a direct message, and named only there)`;
}

function rowOf({ conversation, dueAt, ...rest }: Omit<Schedule, "id">): Omit<Selectable<Tables["schedules"]>, "id"> {
  return { conversation, person: rest.person.id, due_at: dueAt, schedule: JSON.stringify(rest) };
}

function parsed({ id, conversation, due_at, schedule }: Selectable<Tables["schedules"]>): Schedule {
  return { ...JSON.parse(schedule), id, conversation, dueAt: due_at };
}
