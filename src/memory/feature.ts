import { z } from "zod";
import { type Speaker, TERMINAL_PERSON } from "../people/access.ts";
import type { Core } from "../turns/core.ts";
import { tag } from "../turns/envelope.ts";
import { type Feature, turnTool } from "../turns/feature.ts";

interface Memory {
  id: number;
  kind: string;
  text: string;
  date: string | null;
}

/** Characters of each that go with every turn. */
const CORE_ROOM = 2400;
const EVENT_ROOM = 1200;
const MOST_MEMORIES = 5000;
const MOST_FOUND = 10;

const lineOf = ({ id, kind, date, text }: Memory): string => `#${id} ${kind}${date ? ` ${date}` : ""}: ${text}`;

/** As many as fit, from the start. */
function fitting(memories: Memory[], room: number): Memory[] {
  let left = room;
  return memories.filter((memory) => {
    left -= lineOf(memory).length + 1;
    return left >= 0;
  });
}

/** What the owner told the terminal before Discord named them is theirs too. */
function idsOf(person: Speaker): string[] {
  return person.tier === "owner" ? [person.id, TERMINAL_PERSON] : [person.id];
}

/** Facts about a person, shared by all agents and never put in a transcript, where the next speaker would find them. */
export function memoryFeature({ store, calendar, clock }: Core): Feature {
  async function memoriesOf(person: Speaker, kinds = ["core", "event", "note"]): Promise<Memory[]> {
    const rows = await store.db
      .selectFrom("memories")
      .select(["id", "kind", "text", "date"])
      .where("person", "in", idsOf(person))
      .where("kind", "in", kinds)
      .orderBy("id", "desc")
      .execute();
    return rows.map((row) => ({ ...row, text: JSON.parse(row.text) }));
  }

  const add = turnTool({
    name: "memory_add",
    description:
      "Remember something about this person, for all agents. core: a short lasting fact, always shown. event: shown until its date. note: found by search.",
    parameters: z.object({
      text: z.string().trim().min(1).max(2000),
      kind: z.enum(["core", "event", "note"]),
      date: z.string().optional().describe("YYYY-MM-DD"),
    }),
    tier: "member",
    consequential: true,
    run: ({ text, kind, date }, { person, commit }) =>
      commit(async () => {
        const day = date?.trim().slice(0, 10) || null;
        if ((day || kind === "event") && !z.iso.date().safeParse(day).success)
          throw new Error("Give the date as YYYY-MM-DD.");
        if (kind !== "note" && text.length > 600)
          throw new Error(`A ${kind} has at most 600 characters. Make it a note.`);
        const all = await memoriesOf(person);
        const same = all.find((memory) => memory.text === text && memory.kind === kind && memory.date === day);
        if (same) return `Remembered already, as #${same.id}.`;
        if (all.length >= MOST_MEMORIES)
          throw new Error(`A person has at most ${MOST_MEMORIES} memories. Remove some.`);
        const { id } = await store.db
          .insertInto("memories")
          .values({ person: person.id, kind, text: JSON.stringify(text), date: day })
          .returning("id")
          .executeTakeFirstOrThrow();
        return `Remembered as #${id}.`;
      }),
  });

  const find = turnTool({
    name: "memory_search",
    description: "Search what is remembered about this person.",
    parameters: z.object({ query: z.string().max(1000) }),
    tier: "member",
    async run({ query }, { person }) {
      const { search } = await import("./search.ts");
      const found = search(await memoriesOf(person), query).slice(0, MOST_FOUND);
      if (found.length === 0) return "Nothing matches.";
      const text = "The results were shown for that turn only. Search again if you need them.";
      return { text, fleeting: found.map(lineOf).join("\n") };
    },
  });

  const remove = turnTool({
    name: "memory_remove",
    description: "Forget one of this person's memories.",
    parameters: z.object({ id: z.number() }),
    tier: "member",
    consequential: true,
    run: ({ id }, { person, commit }) =>
      commit(async () => {
        if (!(await memoriesOf(person)).some((memory) => memory.id === id))
          throw new Error(`This person has no memory #${id}.`);
        await store.db.deleteFrom("memories").where("id", "=", id).execute();
        return `Forgot #${id}.`;
      }),
  });

  return {
    name: "memory",
    tools: [add, find, remove],
    async aside({ person }) {
      const all = await memoriesOf(person, ["core", "event"]);
      const today = calendar.day(clock());
      const core = all.filter(({ kind }) => kind === "core");
      const upcoming = all
        .filter(({ kind, date }) => kind === "event" && (date ?? "") >= today)
        .sort((a, b) => (a.date ?? "").localeCompare(b.date ?? ""));
      const shown = [...fitting(core, CORE_ROOM), ...fitting(upcoming, EVENT_ROOM)];
      if (shown.length === 0) return undefined;
      const more = shown.length < core.length + upcoming.length ? ["More can be found with memory_search."] : [];
      return tag("memory", { of: person.name, private: "true" }, [...shown.map(lineOf), ...more].join("\n"));
    },
  };
}
