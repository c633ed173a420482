import type { Command } from "../../config/plugin.ts";
import type { Invocation } from "../../core/surface-hooks.ts";
import { plain } from "../../lib/text/fence.ts";
import { matching } from "../../lib/text/words.ts";
import type { Board } from "./board.ts";
import { ACTIONS } from "./tools.ts";

const listing = (): Promise<typeof import("./listing.ts")> => import("./listing.ts");

export function projectCommands(board: () => Promise<Board>): Command<Invocation>[] {
  return [
    {
      name: "roundtable tasks",
      description: "Show what waits for you, and the projects with their tasks",
      tier: "member",
      async run(_, { person }) {
        const { listProjects, visibleProjects } = await listing();
        return listProjects(await board(), person, await visibleProjects(await board(), person));
      },
    },
    {
      name: "roundtable task",
      description: "Pause, resume, cancel or write to a task, from anywhere",
      tier: "member",
      options: [
        { name: "id", description: "A task's id, project/id, or a project's name", required: true },
        { name: "action", description: "What to do", choices: [...ACTIONS, "say"], required: true },
        { name: "text", description: "What to say to its agent" },
      ],
      async suggest(_, typed, { person }) {
        const projects = await (await listing()).visibleProjects(await board(), person);
        return matching(
          typed,
          projects.flatMap(({ name, tasks }) => [name, ...tasks.map(({ id }) => `${name}/${id}`)]),
        );
      },
      async run({ id = "", action: word, text }, { person }) {
        const action = ACTIONS.find((each) => each === word);
        if (!action && !text) throw new Error("Give the text to say.");
        const { project, task } = await (await listing()).targetOf(await board(), person, id);
        const change = { action, note: text ? { text } : undefined };
        return plain(
          await (await import("./manage.ts")).update(await board(), project.id, task?.position, person, change),
        );
      },
    },
  ];
}
