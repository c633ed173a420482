import type { Core } from "../../core/core.ts";
import type { Enclosure } from "../../core/inbox/input.ts";
import type { Outcome, Turn } from "../../core/records/turn.ts";
import { plain } from "../../lib/text/fence.ts";
import { small } from "../../lib/text/words.ts";
import { SECOND } from "../../lib/time.ts";
import type { Schedule, Schedules } from "./schedules.ts";

const FAILURES_BEFORE_PAUSE = 3;
/** A running bot is never this far behind, though any lateness counts for a time that fell while it was down. */
const LATE_AFTER = 30 * SECOND;

/** Turns due times into turns, and keeps count of how they end. */
export class Scheduler {
  readonly #core: Core<"chat">;
  readonly #schedules: Schedules;
  readonly #startedAt: number;

  constructor(core: Core<"chat">, schedules: Schedules) {
    this.#core = core;
    this.#schedules = schedules;
    this.#startedAt = core.clock();
  }

  /** A run and the next due time are stored together, so each due time fires once. */
  async fireDue(): Promise<void> {
    if ((await this.#schedules.due()).length === 0) return;
    await this.#schedules.edit(async () => {
      for (const schedule of await this.#schedules.due()) await this.#fire(schedule);
    });
  }

  /** Moves a conversation's schedules past a time, without running them. */
  skipUntil(conversation: string, until: number): Promise<void> {
    return this.#schedules.edit(async () => {
      for (const schedule of await this.#schedules.due()) {
        if (schedule.conversation === conversation && (schedule.dueAt ?? 0) <= until) {
          await this.#advance(schedule, until);
        }
      }
    });
  }

  /** A run that someone asked for. It leaves the next due time alone. */
  runNow(schedule: Schedule): Promise<void> {
    return this.#enqueue(`schedule/${schedule.id}/${crypto.randomUUID()}`, schedule, []);
  }

  /** A job that repeats in a deleted thread would go on costing money for answers that nobody can see. */
  async isOrphaned({ conversation, inputs }: Turn): Promise<boolean> {
    if (conversation.kind !== "thread") return false;
    const schedule = await this.#schedules.get(inputs[0].context.schedule ?? 0);
    return Boolean(schedule?.cron && (await this.#core.surface.isDeleted?.(conversation)));
  }

  /** Call it in the transaction that ends a schedule's turn. */
  async ended(turn: Turn, outcome: Outcome): Promise<void> {
    const [{ context, from: title = "" }] = turn.inputs;
    await this.#schedules.edit(async () => {
      const schedule = await this.#schedules.get(context.schedule ?? 0);
      if (schedule?.cron) return this.#count(schedule, turn, outcome);
      // Silence counts as the result of a check only if something was checked.
      const checked = turn.trace.tools.some(({ result, ownNotes }) => result === "ran" && !ownNotes);
      const saidNothing = outcome.kind === "answered" && !outcome.answer && !checked;
      if (outcome.kind !== "failed" && !saidNothing) return;
      // A reminder has no next run, so its subject must get through without the model.
      const text = saidNothing ? `Reminder: ${plain(title)}` : `That was the reminder "${plain(title)}".`;
      const ping = saidNothing ? turn.plan.person.id : undefined;
      await this.#core.outbox.say(`unanswered/${turn.id}`, turn.conversation.id, { text, ping });
    });
  }

  async #count(schedule: Schedule, turn: Turn, { kind, notice }: Outcome): Promise<void> {
    const { id, title, agent, dueAt } = schedule;
    const failuresInARow = kind === "failed" ? schedule.failuresInARow + 1 : 0;
    const pauses = failuresInARow >= FAILURES_BEFORE_PAUSE && dueAt !== null;
    await this.#schedules.save({ ...schedule, failuresInARow, dueAt: pauses ? null : dueAt });
    if (!pauses) return;
    const text = `The schedule #${id} "${plain(title)}" is paused after three failures in a row. Ask ${agent} to resume it. The last failure:\n${notice}`;
    const { alerts, outbox, surface } = this.#core;
    const key = `paused/${turn.id}`;
    if (!(await this.#schedules.isDirect(schedule))) return alerts.tell(key, text);
    // An alert may end up in a channel, and the failure may quote the prompt.
    await outbox.say(key, schedule.conversation, { text });
    if ((await surface.owner())?.id === schedule.person.id) return;
    await alerts.tell(key, `The schedule #${id}, from a direct message, is paused after three failures in a row.`);
  }

  async #fire(schedule: Schedule): Promise<void> {
    const { outbox, calendar, clock } = this.#core;
    const { id, cron, title, conversation } = schedule;
    const dueAt = schedule.dueAt ?? 0;
    const key = `schedule/${id}/${dueAt}`;
    const isLate = dueAt < this.#startedAt || clock() - dueAt > LATE_AFTER;
    const late = `This is late: it was due on ${calendar.moment(dueAt)}, when the bot was away.`;
    if (isLate && !cron) await outbox.say(key, conversation, { text: small(`${plain(title)}. ${late}`) });
    if (!(await this.#isWaiting(schedule))) {
      await this.#enqueue(key, schedule, isLate ? [{ kind: "note", label: "late", text: late }] : []);
    }
    await this.#advance(schedule, clock());
  }

  async #advance(schedule: Schedule, after: number): Promise<void> {
    const { id, cron } = schedule;
    const next = cron && (await import("./timing.ts")).nextRun(cron, after, this.#core.config.timeZone);
    await (next ? this.#schedules.save({ ...schedule, dueAt: next }) : this.#schedules.remove(id));
  }

  /** Behind a long turn, or with no worker to take them, the runs of a repeating job would pile up. */
  async #isWaiting({ id, cron, conversation }: Schedule): Promise<boolean> {
    const waiting = cron ? await this.#core.inbox.waiting(conversation) : [];
    return waiting.some(({ kind, context }) => kind === "schedule" && context.schedule === id);
  }

  async #enqueue(key: string, schedule: Schedule, enclosures: Enclosure[]): Promise<void> {
    const { id, conversation, agent, person, title, prompt, ceiling } = schedule;
    const at = this.#core.clock();
    const context = { requestId: key, began: at, schedule: id, unwatched: true, maySkip: true, ceiling };
    const run = { person, agent, from: title, text: prompt, at, ping: true, context, enclosures };
    await this.#core.inbox.add(key, conversation, { kind: "schedule", ...run });
  }
}
