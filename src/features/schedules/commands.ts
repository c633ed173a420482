import type { Command } from "../../config/plugin.ts";
import type { Core } from "../../core/core.ts";
import type { Invocation, LibraryTab } from "../../core/surface-hooks.ts";
import { plain } from "../../lib/text/fence.ts";
import { cut, matching } from "../../lib/text/words.ts";
import { runNow } from "./scheduler.ts";
import { nameOf, type Schedule, type Schedules } from "./schedules.ts";

export function scheduleCommands(core: Core<"chat">, schedules: Schedules): Command<Invocation>[] {
  function onOne(
    word: string,
    description: string,
    act: (schedule: Schedule, name: string) => Promise<string>,
  ): Command<Invocation> {
    return {
      name: `roundtable schedule ${word}`,
      description,
      tier: "member",
      options: [{ name: "id", description: "The schedule's number", required: true }],
      async suggest(_, typed, { person, conversation }) {
        const listed = await schedules.listIn(conversation?.id, person);
        const labels = listed.map((each) => (each.title ? cut(`${each.id} ${each.title}`, 100) : nameOf(each)));
        return matching(typed, labels);
      },
      run: ({ id = "" }, { person, conversation }) =>
        schedules.edit(async () => {
          const schedule = await schedules.require(person, id);
          const { title } = await schedules.seenFrom(conversation?.id, schedule);
          return act(schedule, plain(title) || `schedule #${schedule.id}`);
        }),
    };
  }

  return [
    {
      name: "roundtable schedule list",
      description: "List your schedules",
      tier: "member",
      async run(_, { person, conversation }) {
        const lines = (await schedules.listIn(conversation?.id, person)).map((schedule) =>
          plain(schedules.describe(schedule, person)),
        );
        return lines.join("\n") || "There are no schedules. Ask an agent to make one.";
      },
    },
    onOne("run", "Run a schedule now, without moving its next run", async (schedule, name) => {
      await runNow(core, schedule);
      return `Running ${name} now.`;
    }),
    onOne("cancel", "Cancel a schedule", async ({ id }, name) => {
      await schedules.remove(id);
      return `Cancelled ${name}.`;
    }),
  ];
}

export function scheduleTab(schedules: Schedules): LibraryTab {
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
