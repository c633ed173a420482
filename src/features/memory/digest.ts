import { takeWithin } from "../../lib/text/words.ts";
import { lineOf, type Memory } from "./memories.ts";

/** Characters of each that go with every turn. */
const CORE_ROOM = 2400;
const EVENT_ROOM = 1200;

/** The lines for a person's turn: the core facts in the order given, then the nearest events from today on. */
export function digestOf(memories: Memory[], today: string): string[] {
  const core = memories.filter(({ kind }) => kind === "core");
  const upcoming = memories
    .filter(({ kind, date }) => kind === "event" && (date ?? "") >= today)
    .sort((a, b) => (a.date ?? "").localeCompare(b.date ?? ""));
  const shown = [...fitting(core, CORE_ROOM), ...fitting(upcoming, EVENT_ROOM)];
  return shown.length < core.length + upcoming.length ? [...shown, "More can be found with memory_search."] : shown;
}

function fitting(memories: Memory[], room: number): string[] {
  return takeWithin(memories.map(lineOf), room, (line) => line.length + 1);
}
