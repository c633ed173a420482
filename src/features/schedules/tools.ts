import { z } from "zod";
import { announceChange } from "../../core/changes.ts";
import type { Core } from "../../core/core.ts";
import type { Attempt } from "../../core/records/turn.ts";
import { type Call, type TurnTool, turnTool } from "../../core/tool.ts";
import { nameOf, type Schedule, type Schedules } from "./schedules.ts";
import type { Timing, When } from "./timing.ts";

const MOST_PER_MEMBER = 10;

const title = z.string().trim().min(1).max(100);
const prompt = z.string().trim().min(1).max(10_000);
const timeFields = {
  in_minutes: z.number().positive().optional(),
  at: z.string().optional(),
  cron: z.string().optional(),
};

/** Schedules that make schedules could go on for ever with nobody watching. */
function holdIfScheduled({ turn }: Call): string | undefined {
  return turn.plan.context.schedule === undefined ? undefined : "a scheduled turn is setting a schedule.";
}

export function scheduleTools({ outbox, config, clock }: Core<"chat">, schedules: Schedules): TurnTool[] {
  const timingOf = async (when: When): Promise<Timing> =>
    (await import("./timing.ts")).readWhen(when, clock(), config.timeZone);

  async function timingAfter({ dueAt, cron }: Schedule, when: When): Promise<Timing> {
    if (Object.keys(when).length > 0) return timingOf(when);
    return dueAt === null ? timingOf({ cron }) : { dueAt, cron };
  }

  /** Some who read this conversation may have no right to see that one. */
  async function isFromElsewhere(id: number, { turn, person }: Attempt): Promise<boolean> {
    const schedule = (await schedules.managedBy(person)).find((each) => each.id === id);
    return schedule?.conversation !== turn.conversation.id;
  }

  function change(call: Call, verb: string, work: () => Promise<Schedule>): Promise<string> {
    return call.commit(() =>
      schedules.edit(async () => {
        const here = call.turn.conversation.id;
        const schedule = await schedules.seenFrom(here, await work());
        const summary = verb === "cancelled" ? nameOf(schedule) : schedules.describe(schedule, call.person);
        const announced = schedule.conversation === here ? summary : `#${schedule.id}`;
        await announceChange(outbox, call, `${verb} the schedule ${announced}`);
        const done = `Schedule ${verb}: ${summary}.`;
        // Otherwise the first to hear of it would be a run that nobody watches.
        const closed = verb === "cancelled" ? [] : await schedules.closedLinks(schedule);
        if (closed.length === 0) return done;
        return `${done} Its runs cannot open ${closed.join(" or ")} with web_read until a person writes that link in its channel. If they need to, ask for that now.`;
      }),
    );
  }

  return [
    turnTool({
      name: "schedule_create",
      description:
        "Schedule a turn of yours here, such as a reminder. Give one of in_minutes, at (local YYYY-MM-DDTHH:MM) and cron (5 fields).",
      parameters: z.object({ title, prompt: prompt.describe("What you are to do then"), ...timeFields }),
      tier: "member",
      everyday: true,
      consequential: true,
      hold: (_, call) => holdIfScheduled(call),
      async run({ title, prompt, ...when }, call) {
        const { turn, agent, person } = call;
        const timing = await timingOf(when);
        return change(call, "created", async () => {
          if (person.tier === "member" && (await schedules.managedBy(person)).length >= MOST_PER_MEMBER) {
            throw new Error(`A member has at most ${MOST_PER_MEMBER} schedules. Cancel one first.`);
          }
          const place = {
            conversation: turn.conversation.id,
            agent,
            person: turn.plan.person,
            ceiling: turn.plan.context.ceiling,
          };
          await schedules.admitLinks(call, place.conversation, [title, prompt]);
          return schedules.add({ ...place, title, prompt, ...timing, failuresInARow: 0 });
        });
      },
    }),
    turnTool({
      name: "schedule_list",
      description: "List this person's schedules.",
      parameters: z.object({}),
      readOnly: true,
      tier: "member",
      private: true,
      async run(_, { turn, person }) {
        const listed = await schedules.listIn(turn.conversation.id, person);
        const lines = listed.map((each) => schedules.describe(each, person) + (each.prompt && `: ${each.prompt}`));
        return lines.join("\n") || "There are none.";
      },
    }),
    turnTool({
      name: "schedule_update",
      seldom: true,
      description: "Change a schedule. A paused one resumes.",
      parameters: z.object({ id: z.number(), title: title.optional(), prompt: prompt.optional(), ...timeFields }),
      tier: "member",
      consequential: true,
      hold: (_, call) => holdIfScheduled(call),
      private: ({ id }, attempt) => isFromElsewhere(id, attempt),
      run: ({ id, title, prompt, ...when }, call) =>
        change(call, "changed", async () => {
          const before = await schedules.require(call.person, id);
          const timing = await timingAfter(before, when);
          const texts = { title: title ?? before.title, prompt: prompt ?? before.prompt };
          const schedule = { ...before, ...texts, dueAt: timing.dueAt, cron: timing.cron, failuresInARow: 0 };
          await schedules.admitLinks(call, schedule.conversation, [title, prompt]);
          await schedules.save(schedule);
          return schedule;
        }),
    }),
    turnTool({
      name: "schedule_cancel",
      description: "Cancel a schedule.",
      parameters: z.object({ id: z.number() }),
      tier: "member",
      consequential: true,
      private: ({ id }, attempt) => isFromElsewhere(id, attempt),
      run: ({ id }, call) =>
        change(call, "cancelled", async () => {
          const schedule = await schedules.require(call.person, id);
          await schedules.remove(schedule.id);
          return schedule;
        }),
    }),
  ];
}
