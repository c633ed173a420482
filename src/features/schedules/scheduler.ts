import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import type { Enclosure } from "../../core/inbox/input.ts";
import type { Outcome, Turn } from "../../core/records/turn.ts";
import { plain } from "../../lib/text/fence.ts";
import { small } from "../../lib/text/words.ts";
import { SECOND } from "../../lib/time.ts";
import type { Schedule, Schedules } from "./schedules.ts";

const FAILURES_BEFORE_PAUSE = 3;
/** A running bot is never this far behind, though any lateness counts for a time that fell while it was down. */
const LATE_AFTER = 30 * SECOND;
const THREAD_DELETED = "Its thread has been deleted. Cancel it, and make it again in another place.";

/** Turns due times into turns, and keeps count of how they end. */
export function scheduler(
  core: Core<"chat">,
  schedules: Schedules,
): Pick<Feature, "tick" | "setAside" | "veto" | "finish"> {
  const { alerts, outbox, surface, calendar, clock } = core;
  const startedAt = clock();

  /** A run and the next due time are stored together, so each due time fires once. */
  async function fireDue(): Promise<void> {
    if ((await schedules.due()).length === 0) return;
    await schedules.edit(async () => {
      for (const schedule of await schedules.due()) await fire(schedule);
    });
  }

  /** Moves a conversation's schedules past a time, without running them. */
  function skipUntil(conversation: string, until: number): Promise<void> {
    return schedules.edit(async () => {
      for (const schedule of await schedules.due()) {
        if (schedule.conversation === conversation && (schedule.dueAt ?? 0) <= until) {
          await advance(schedule, until);
        }
      }
    });
  }

  /** A job that repeats in a deleted thread would go on costing money for answers that nobody can see. */
  const veto: Feature["veto"] = async ({ conversation, inputs: [{ kind, context }] }) => {
    if (kind !== "schedule" || conversation.kind !== "thread") return undefined;
    const schedule = await schedules.get(context.schedule ?? 0);
    const isOrphaned = schedule?.cron && (await surface.isDeleted?.(conversation));
    return isOrphaned ? { reason: THREAD_DELETED, shown: true } : undefined;
  };

  async function finish(turn: Turn, outcome: Outcome): Promise<void> {
    const [{ kind, context, from: title = "" }] = turn.inputs;
    if (kind !== "schedule") return;
    await schedules.edit(async () => {
      const schedule = await schedules.get(context.schedule ?? 0);
      if (schedule?.cron) return count(schedule, turn, outcome);
      // Silence counts as the result of a check only if something was checked.
      const checked = turn.trace.tools.some(({ result, ownNotes }) => result === "ran" && !ownNotes);
      const saidNothing = outcome.kind === "answered" && !outcome.answer && !checked;
      if (outcome.kind !== "failed" && !saidNothing) return;
      // A reminder has no next run, so its subject must get through without the model.
      const text = saidNothing ? `Reminder: ${plain(title)}` : `That was the reminder "${plain(title)}".`;
      const ping = saidNothing ? turn.plan.person.id : undefined;
      await outbox.say(`unanswered/${turn.id}`, turn.conversation.id, { text, ping });
    });
  }

  async function count(schedule: Schedule, turn: Turn, { kind, notice }: Outcome): Promise<void> {
    const { id, title, agent, dueAt } = schedule;
    const failuresInARow = kind === "failed" ? schedule.failuresInARow + 1 : 0;
    const pauses = failuresInARow >= FAILURES_BEFORE_PAUSE && dueAt !== null;
    await schedules.save({ ...schedule, failuresInARow, dueAt: pauses ? null : dueAt });
    if (!pauses) return;
    const text = `The schedule #${id} "${plain(title)}" is paused after three failures in a row. Ask ${agent} to resume it. The last failure:\n${notice}`;
    const key = `paused/${turn.id}`;
    if (!(await schedules.isDirect(schedule))) return alerts.tell(key, text);
    // An alert may end up in a channel, and the failure may quote the prompt.
    await outbox.say(key, schedule.conversation, { text });
    if ((await surface.owner())?.id === schedule.person.id) return;
    await alerts.tell(key, `The schedule #${id}, from a direct message, is paused after three failures in a row.`);
  }

  async function fire(schedule: Schedule): Promise<void> {
    const { id, cron, title, conversation } = schedule;
    const dueAt = schedule.dueAt ?? 0;
    const key = `schedule/${id}/${dueAt}`;
    const isLate = dueAt < startedAt || clock() - dueAt > LATE_AFTER;
    const late = `This is late: it was due on ${calendar.moment(dueAt)}, when the bot was away.`;
    if (isLate && !cron) await outbox.say(key, conversation, { text: small(`${plain(title)}. ${late}`) });
    if (!(await isWaiting(schedule))) {
      await enqueue(core, key, schedule, isLate ? [{ kind: "note", label: "late", text: late }] : []);
    }
    await advance(schedule, clock());
  }

  async function advance(schedule: Schedule, after: number): Promise<void> {
    const { id, cron } = schedule;
    const next = cron && (await import("./timing.ts")).nextRun(cron, after, core.config.timeZone);
    await (next ? schedules.save({ ...schedule, dueAt: next }) : schedules.remove(id));
  }

  /** Behind a long turn, or with no worker to take them, the runs of a repeating job would pile up. */
  async function isWaiting({ id, cron, conversation }: Schedule): Promise<boolean> {
    const waiting = cron ? await core.inbox.waiting(conversation) : [];
    return waiting.some(({ kind, context }) => kind === "schedule" && context.schedule === id);
  }

  return { tick: fireDue, setAside: skipUntil, veto, finish };
}

/** A run that someone asked for. It leaves the next due time alone. */
export function runNow(core: Core<"chat">, schedule: Schedule): Promise<void> {
  return enqueue(core, `schedule/${schedule.id}/${crypto.randomUUID()}`, schedule, []);
}

async function enqueue(core: Core<"chat">, key: string, schedule: Schedule, enclosures: Enclosure[]): Promise<void> {
  const { id, conversation, agent, person, title, prompt, ceiling } = schedule;
  const at = core.clock();
  const context = { requestId: key, began: at, schedule: id, unwatched: true, maySkip: true, ceiling };
  const run = { person, agent, from: title, text: prompt, at, ping: true, context, enclosures };
  await core.inbox.add(key, conversation, { kind: "schedule", ...run });
}
