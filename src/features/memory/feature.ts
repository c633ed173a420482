import { z } from "zod";
import { announceChange } from "../../core/changes.ts";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import { tag } from "../../core/inbox/envelope.ts";
import type { LibraryItem, LibraryTab } from "../../core/surface-hooks.ts";
import { type Call, turnTool } from "../../core/tool.ts";
import { reaches } from "../../lib/access.ts";
import { search } from "../../lib/text/search.ts";
import { digestOf, type Holder, KINDS, lineOf, Memories, TEAM } from "./memories.ts";
import { noteRepeat, redoRemembering, undoRemembering } from "./undo.ts";

const MOST_MEMORIES = 5000;
const MOST_FOUND = 10;
/** Of the kinds that go with every turn. */
const LONGEST_SHOWN = 600;
const SHOWN = ["core", "event"];
const ADMINS_ONLY = "Refused: only admins and the owner change the team's memories.";

const newMemory = z.object({
  text: z.string().trim().min(1).max(2000),
  kind: z.enum(KINDS),
  date: z.string().optional().describe("YYYY-MM-DD"),
  scope: z.enum(["person", "team"]).optional(),
});

/** Facts about a person, shared by all agents and shown in that person's turns only, and facts for the whole team. */
export default function memory(
  core: Core<"chat" | "turns">,
): Feature<"prompt" | "tools" | "end" | "console" | "process"> {
  const { store, sessions, outbox, calendar, clock } = core;
  const memories = new Memories(store);

  const add = turnTool({
    name: "memory_add",
    description:
      "Remember something about this person, or for the whole team. core: a short lasting fact, always shown. event: shown until its date. note: found by search.",
    parameters: newMemory,
    tier: "member",
    everyday: true,
    consequential: true,
    private: true,
    effects: { counted: ["remembered", "thing"], ownNotes: true },
    step: () => ["Remembering something"],
    run: (memory, call) =>
      call.commit(async () => {
        const { id, isNew } = await remember(memories, memory, call);
        if (!isNew) await noteRepeat(core, id);
        if (isNew && memory.scope === TEAM) await announceChange(outbox, call, `added #${id} to the team's memory`);
        return isNew ? `Remembered as #${id}.` : `Remembered already, as #${id}.`;
      }),
  });

  const find = turnTool({
    name: "memory_search",
    description: "Search this person's and the team's memories.",
    parameters: z.object({ query: z.string().max(1000).optional() }),
    tier: "member",
    readOnly: true,
    everyday: true,
    private: true,
    effects: { counted: ["made", "memory search"], ownNotes: true },
    step: () => ["Searching memories"],
    async run({ query }, { person }) {
      const all = await memories.of([person, TEAM]);
      const found = (query?.trim() ? search(all, query) : all).slice(0, MOST_FOUND);
      return found.length > 0 ? found.map(lineOf).join("\n") : "Nothing matches.";
    },
  });

  const remove = turnTool({
    name: "memory_remove",
    description: "Forget one of this person's or the team's memories.",
    parameters: z.object({ id: z.number() }),
    tier: "member",
    consequential: true,
    private: true,
    effects: { counted: ["forgot", "thing"], ownNotes: true },
    step: () => ["Forgetting something"],
    run: ({ id }, call) =>
      call.commit(async () => {
        const { person, turn } = call;
        const isTeams = (await memories.of([TEAM])).some((memory) => memory.id === id);
        if (isTeams && !reaches(person.tier, "admin")) throw new Error(ADMINS_ONLY);
        if (!(await memories.remove(isTeams ? TEAM : person, id, turn.id))) {
          throw new Error(`This person has no memory #${id}.`);
        }
        await sessions.forgetPrivateText(isTeams ? undefined : person);
        if (isTeams) await announceChange(outbox, call, `removed #${id} from the team's memory`);
        return `Forgot #${id}.`;
      }),
  });

  return {
    name: "memory",
    tools: [add, find, remove],
    libraryTabs: memoryTabs(memories),
    async prompt() {
      const lines = digestOf(await memories.of([TEAM], SHOWN), calendar.day(clock()));
      // An earlier version of a private section is dropped once its readers have had something forgotten.
      return lines.length > 0
        ? [{ name: "memory", text: tag("memory", { of: "the team" }, lines.join("\n")), private: true }]
        : undefined;
    },
    async privateText({ person }) {
      const lines = digestOf(await memories.of([person], SHOWN), calendar.day(clock()));
      return lines.length > 0 ? tag("memory", { of: person.name, private: "true" }, lines.join("\n")) : undefined;
    },
    undone: ({ id }, undo) => undoRemembering(core, memories, id, undo),
    redone: (undo) => redoRemembering(core, memories, undo),
    tidy: (before) => memories.purge(before).then(() => false),
  };
}

async function remember(
  memories: Memories,
  given: z.output<typeof newMemory>,
  { person, turn }: Call,
): Promise<{ id: number; isNew: boolean }> {
  const { text, kind, scope } = given;
  const holder = scope === TEAM ? TEAM : person;
  if (holder === TEAM && !reaches(person.tier, "admin")) throw new Error(ADMINS_ONLY);
  const date = given.date?.trim().slice(0, 10) || null;
  if ((date || kind === "event") && !z.iso.date().safeParse(date).success) {
    throw new Error("Give the date as YYYY-MM-DD.");
  }
  if (kind !== "note" && text.length > LONGEST_SHOWN) {
    throw new Error(`Only a note may have more than ${LONGEST_SHOWN} characters. Shorten this, or make it a note.`);
  }
  const all = await memories.of([holder]);
  const same = all.find((memory) => memory.text === text && memory.kind === kind && memory.date === date);
  if (same) return { id: same.id, isNew: false };
  if (all.length >= MOST_MEMORIES) {
    throw new Error(`A person, or the team, has at most ${MOST_MEMORIES} memories. Remove some.`);
  }
  return { id: await memories.add(holder, { kind, text, date }, turn.id), isNew: true };
}

function memoryTabs(memories: Memories): LibraryTab[] {
  const itemsOf = async (holder: Holder): Promise<LibraryItem[]> =>
    (await memories.of([holder])).map(({ id, kind, date, text }) => ({ title: `#${id} ${kind} ${date ?? ""}`, text }));
  return [
    {
      id: "memories",
      title: "Your memories",
      empty: "Nothing yet. Ask an agent to remember something.",
      items: itemsOf,
    },
    {
      id: "team-memories",
      title: "Team memories",
      empty: "Nothing yet. Ask an agent to remember something for the whole team.",
      items: () => itemsOf(TEAM),
    },
  ];
}
