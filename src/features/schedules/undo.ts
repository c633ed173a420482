import type { Core } from "../../core/core.ts";
import { SCHEDULE, type Schedule, type Schedules } from "./schedules.ts";

/** Takes back what a turn, or an undo, did to schedules. Returns what it had to leave. */
export async function undoScheduling(
  { revisions }: Core<"turns">,
  schedules: Schedules,
  turn: number,
): Promise<string[]> {
  const left: string[] = [];
  for (const { before, after } of await revisions.of<Schedule>(turn, SCHEDULE)) {
    await schedules.edit(async () => {
      const now = await schedules.get((after ?? before)?.id ?? 0);
      // An earlier undo has put it back, and its redo had to spare it.
      if (!after && now) return;
      if (after && !now) left.push(`The schedule #${after.id} has run or been cancelled since.`);
      else if (after && now && settingsOf(now) !== settingsOf(after))
        left.push(`Changed since, so spared: the schedule #${now.id}`);
      else if (before) await (now ? schedules.save(before) : schedules.putBack(before));
      else if (now) await schedules.remove(now.id);
    });
  }
  return left;
}

/** A repeating schedule's due time moves by itself, which is no change to it. */
function settingsOf({ title, prompt, cron, dueAt }: Schedule): string {
  return JSON.stringify([title, prompt, cron ?? dueAt]);
}
