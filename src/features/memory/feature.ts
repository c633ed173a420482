import { z } from "zod";
import type { Core } from "../../core/core.ts";
import { type Feature, turnTool } from "../../core/feature.ts";
import { tag } from "../../core/inbox/envelope.ts";
import type { Speaker } from "../../lib/access.ts";
import { digestOf } from "./digest.ts";
import { KINDS, lineOf, Memories } from "./memories.ts";

const MOST_MEMORIES = 5000;
const MOST_FOUND = 10;
/** Of the kinds that go with every turn. */
const LONGEST_SHOWN = 600;

const newMemory = z.object({
  text: z.string().trim().min(1).max(2000),
  kind: z.enum(KINDS),
  date: z.string().optional().describe("YYYY-MM-DD"),
});

/** Facts about a person, shared by all agents and shown in that person's turns only. */
export default function memory({ store, sessions, calendar, clock }: Core): Feature {
  const memories = new Memories(store);

  const add = turnTool({
    name: "memory_add",
    description:
      "Remember something about this person, for all agents. core: a short lasting fact, always shown. event: shown until its date. note: found by search.",
    parameters: newMemory,
    tier: "member",
    everyday: true,
    consequential: true,
    run: (memory, { person, commit }) => commit(() => remember(memories, person, memory)),
  });

  const find = turnTool({
    name: "memory_search",
    description: "Search what is remembered about this person.",
    parameters: z.object({ query: z.string().max(1000) }),
    tier: "member",
    everyday: true,
    async run({ query }, { person }) {
      const { search } = await import("./search.ts");
      const found = search(await memories.of(person), query).slice(0, MOST_FOUND);
      if (found.length === 0) return "Nothing matches.";
      const text = "The results are private, and no longer shown. Search again if you need them.";
      return { text, private: found.map(lineOf).join("\n") };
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
        if (!(await memories.remove(person, id))) throw new Error(`This person has no memory #${id}.`);
        await sessions.forgetPrivateText(person);
        return `Forgot #${id}.`;
      }),
  });

  return {
    name: "memory",
    tools: [add, find, remove],
    async privateText({ person }) {
      const lines = digestOf(await memories.of(person, ["core", "event"]), calendar.day(clock()));
      return lines.length > 0 ? tag("memory", { of: person.name, private: "true" }, lines.join("\n")) : undefined;
    },
  };
}

async function remember(memories: Memories, person: Speaker, given: z.output<typeof newMemory>): Promise<string> {
  const { text, kind } = given;
  const date = given.date?.trim().slice(0, 10) || null;
  if ((date || kind === "event") && !z.iso.date().safeParse(date).success) {
    throw new Error("Give the date as YYYY-MM-DD.");
  }
  if (kind !== "note" && text.length > LONGEST_SHOWN) {
    throw new Error(`Only a note may have more than ${LONGEST_SHOWN} characters. Shorten this, or make it a note.`);
  }
  const all = await memories.of(person);
  const same = all.find((memory) => memory.text === text && memory.kind === kind && memory.date === date);
  if (same) return `Remembered already, as #${same.id}.`;
  if (all.length >= MOST_MEMORIES) throw new Error(`A person has at most ${MOST_MEMORIES} memories. Remove some.`);
  return `Remembered as #${await memories.add(person, { kind, text, date })}.`;
}
