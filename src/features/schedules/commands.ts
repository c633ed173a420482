import type { Command } from "../../config/plugin.ts";
import type { Invocation, Shelf } from "../../core/feature.ts";
import { plain } from "../../lib/text/fence.ts";
import { cut, matching } from "../../lib/text/words.ts";
import type { Scheduler } from "./scheduler.ts";
import type { Schedule, Schedules } from "./schedules.ts";

export function scheduleCommands(schedules: Schedules, scheduler: Scheduler): Command<Invocation>[] {
  function onOne(word: string, description: string, act: (schedule: Schedule) => Promise<string>): Command<Invocation> {
    return {
      name: `roundtable schedule ${word}`,
      description,
      tier: "member",
      options: [{ name: "id", description: "The schedule's number", required: true }],
      async suggest(_, typed, { person }) {
        const labels = (await schedules.managedBy(person)).map(({ id, title }) => cut(`${id} ${title}`, 100));
        return matching(typed, labels);
      },
      run: ({ id = "" }, { person }) => schedules.edit(async () => act(await schedules.require(person, id))),
    };
  }

  return [
    {
      name: "roundtable schedule list",
      description: "List your schedules",
      tier: "member",
      async run(_, { person }) {
        const lines = (await schedules.managedBy(person)).map((schedule) =>
          plain(schedules.describe(schedule, person)),
        );
        return lines.join("\n") || "There are no schedules. Ask an agent to make one.";
      },
    },
    onOne("run", "Run a schedule now, without moving its next run", async (schedule) => {
      await scheduler.runNow(schedule);
      return `Running ${plain(schedule.title)} now.`;
    }),
    onOne("cancel", "Cancel a schedule", async ({ id, title }) => {
      await schedules.remove(id);
      return `Cancelled ${plain(title)}.`;
    }),
  ];
}

export function scheduleShelf(schedules: Schedules): Shelf {
  return {
    id: "schedules",
    title: "Schedules",
    empty: "There are no schedules. Ask an agent to remind you of something.",
    items: async (person) =>
      (await schedules.managedBy(person)).map((schedule) => ({
        title: schedules.describe(schedule, person),
        text: schedule.prompt,
        conversation: schedule.conversation,
        actions: [
          { label: "Run now", line: `roundtable schedule run ${schedule.id}` },
          { label: "Cancel", line: `roundtable schedule cancel ${schedule.id}` },
        ],
      })),
  };
}
