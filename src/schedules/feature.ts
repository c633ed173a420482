import { z } from "zod";
import type { Command } from "../plugins/plugin.ts";
import { SECOND } from "../runtime/time.ts";
import { plain } from "../text/fence.ts";
import { matching, small } from "../text/words.ts";
import type { Core } from "../turns/core.ts";
import { type Feature, type Invocation, turnTool } from "../turns/feature.ts";
import type { Input } from "../turns/input.ts";
import { SILENCE } from "../turns/turn.ts";
import { type Schedule, Schedules } from "./schedules.ts";
import { scheduleTools } from "./tools.ts";

const FAILURES_BEFORE_PAUSE = 3;
/** A running bot is never this far behind, though any lateness counts for a time that fell while it was down. */
const LATE_AFTER = 30 * SECOND;

/** Reminders and repeating jobs. A run is a turn like any other, for the person who made the schedule. */
export function schedulesFeature(core: Core): Feature {
  const { inbox, outbox, alerts, calendar, clock, config } = core;
  const schedules = new Schedules(core);
  const startedAt = clock();

  async function enqueue(
    key: string,
    { id, conversation, agent, person, title, prompt }: Schedule,
    late?: string,
  ): Promise<void> {
    const trail = { errand: key, began: clock(), schedule: id };
    const enclosures: Input["enclosures"] = late ? [{ kind: "note", label: "late", text: late }] : [];
    const run = { person, agent, from: title, text: prompt, at: clock(), ping: true, trail, enclosures };
    await inbox.add(key, conversation, { kind: "schedule", ...run });
  }

  /** The run and the next due time are stored together, so each due time fires once. */
  async function fire(schedule: Schedule): Promise<void> {
    const { id, cron, title, conversation } = schedule;
    const dueAt = schedule.dueAt ?? 0;
    const key = `schedule/${id}/${dueAt}`;
    const isLate = dueAt < startedAt || clock() - dueAt > LATE_AFTER;
    const late = isLate ? `This is late: it was due on ${calendar.moment(dueAt)}, when the bot was away.` : undefined;
    if (late && !cron) await outbox.say(key, conversation, { text: small(`${plain(title)}. ${late}`) });
    await enqueue(key, schedule, late);
    const next = cron && (await import("./timing.ts")).nextRun(cron, clock(), config.timeZone);
    await (next ? schedules.save({ ...schedule, dueAt: next }) : schedules.remove(id));
  }

  function onOne(word: string, description: string, act: (schedule: Schedule) => Promise<string>): Command<Invocation> {
    return {
      name: `roundtable schedule ${word}`,
      description,
      tier: "member",
      options: [{ name: "id", description: "The schedule's number", required: true }],
      async suggest(_, typed, { person }) {
        return matching(
          typed,
          (await schedules.managedBy(person)).map(({ id, title }) => `${id} ${title}`.slice(0, 100)),
        );
      },
      run: ({ id = "" }, { person }) => schedules.edit(async () => act(await schedules.require(person, id))),
    };
  }

  const notifyOwner = turnTool({
    name: "notify_owner",
    description: "Send the owner a direct message.",
    parameters: z.object({ text: z.string().trim().min(1) }),
    run: ({ text }, { key, turn, agent, commit }) =>
      commit(async () => {
        await alerts.tell(key, `**From ${agent}**\n${text}`, turn.conversation.id);
        return "Sent. If the owner's direct messages are closed, it goes to this channel.";
      }),
  });

  return {
    name: "schedules",
    tools: [...scheduleTools(core, schedules), notifyOwner],
    commands: [
      {
        name: "roundtable schedule list",
        description: "List your schedules",
        tier: "member",
        async run(_, { person }) {
          const lines = (await schedules.managedBy(person)).map((schedule) => plain(schedules.describe(schedule)));
          return lines.join("\n") || "There are no schedules. Ask an agent to make one.";
        },
      },
      onOne("run", "Run a schedule now, without moving its next run", async (schedule) => {
        await enqueue(`schedule/${schedule.id}/${crypto.randomUUID()}`, schedule);
        return `Running ${plain(schedule.title)} now.`;
      }),
      onOne("cancel", "Cancel a schedule", async ({ id, title }) => {
        await schedules.remove(id);
        return `Cancelled ${plain(title)}.`;
      }),
    ],
    async tick() {
      if ((await schedules.due()).length === 0) return;
      await schedules.edit(async () => {
        for (const schedule of await schedules.due()) await fire(schedule);
      });
    },
    async consider({ plan, inputs }) {
      if (inputs[0].kind !== "schedule") return undefined;
      plan.maySkip = true;
      plan.notes.push(`This schedule is due now. If there is nothing worth saying, answer exactly ${SILENCE}`);
      return undefined;
    },
    async finish({ id: turn, inputs, plan }, { kind, notice }) {
      const id = plan.trail.schedule;
      if (inputs[0].kind !== "schedule" || id === undefined) return;
      await schedules.edit(async () => {
        const schedule = await schedules.get(id);
        if (!schedule?.cron) return;
        const failuresInARow = kind === "failed" ? schedule.failuresInARow + 1 : 0;
        const pauses = failuresInARow >= FAILURES_BEFORE_PAUSE && schedule.dueAt !== null;
        await schedules.save({ ...schedule, failuresInARow, dueAt: pauses ? null : schedule.dueAt });
        if (!pauses) return;
        const text = `The schedule #${id} "${plain(schedule.title)}" is paused after three failures in a row. Ask ${schedule.agent} to resume it. The last failure:\n${notice}`;
        await alerts.tell(`paused/${turn}`, text);
      });
    },
  };
}
