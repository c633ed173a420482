import { z } from "zod";
import type { Config } from "../../config/schema.ts";
import { type TurnTool, turnTool } from "../../core/tool.ts";
import type { Board } from "./board.ts";
import { isForPerson, UNASKED } from "./model.ts";
import { plannedTasks, projectPlan } from "./plan.ts";

export const ACTIONS = ["pause", "resume", "cancel"] as const;

const LONGEST_RESULT = 20_000;
const calls = (): Promise<typeof import("./calls.ts")> => import("./calls.ts");
const words = z.string().trim().min(1);

export function projectTools(
  board: () => Promise<Board>,
  repositories: Config["repositories"],
): Record<"create" | "add" | "list" | "update" | "finish" | "block" | "review", TurnTool> {
  const ofTask = { tier: "member", required: true, everyday: true, effects: { counted: false } } as const;
  const listed = Object.entries(repositories).map(([name, { setup }]) =>
    setup ? `${name} (set up by ${setup})` : name,
  );
  const inCode = ` repository: one of ${listed.join(", ")}; each task then gets a checkout, and the work ends in a pull request.`;
  return {
    create: turnTool({
      name: "project_create",
      description: `Plan work of several parts, which agents then do alone after one card. Instructions must stand alone. after: ids of tasks that come first. check: a shell command that must pass. domains: hosts that any command needs, such as a package registry.${listed.length > 0 ? inCode : ""}`,
      parameters: projectPlan,
      tier: "admin",
      effects: { counted: false, irreversible: "A project, if its plan was approved. Cancel it on its own message" },
      run: async (plan, call) => (await calls()).propose(await board(), plan, call),
    }),
    add: turnTool({
      name: "task_add",
      description: "Add tasks to a project, within its budget. Their instructions must stand alone.",
      parameters: z.object({ project: z.string().optional(), tasks: plannedTasks }),
      tier: "admin",
      notifies: true,
      effects: { irreversible: "Tasks that were added to a project" },
      hold: async (args, call) => (await calls()).whyAdditionHeld(await board(), args, call),
      run: async (args, call) => (await calls()).addToProject(await board(), args, call),
    }),
    list: turnTool({
      name: "task_list",
      description:
        "List the projects, and what waits for the person. With project or project/task, give the results too.",
      parameters: z.object({ project: z.string().optional() }),
      tier: "member",
      readOnly: true,
      // The next speaker here may have no right to see those projects.
      private: true,
      run: async ({ project }, call) => (await calls()).listTasks(await board(), project, call),
    }),
    update: turnTool({
      name: "task_update",
      description: "Pause, resume or cancel a task or a project. note steers a task, and agent gives it to another.",
      parameters: z.object({
        id: z.string().describe("A task's id, project/id, or a project's name"),
        action: z.enum(ACTIONS).optional(),
        note: z.string().trim().max(4000).optional(),
        agent: z.string().optional(),
      }),
      tier: "admin",
      consequential: true,
      effects: { irreversible: "A change to a project" },
      hold: (_, call) => (isForPerson(call) ? undefined : UNASKED),
      run: async (args, call) => (await calls()).updateTask(await board(), args, call),
    }),
    finish: turnTool({
      ...ofTask,
      name: "task_finish",
      description:
        "Submit your task. result is all that its reviewer, later tasks and the person read, so put the findings in it.",
      parameters: z.object({ result: words.max(LONGEST_RESULT) }),
      run: async ({ result }, call) => (await calls()).finishTask(await board(), result, call),
    }),
    block: turnTool({
      ...ofTask,
      name: "task_block",
      description: "Put your task aside until a person answers. Say what you need from them.",
      parameters: z.object({ reason: words.max(750) }),
      run: async ({ reason }, call) => (await calls()).blockTask(await board(), reason, call),
    }),
    review: turnTool({
      ...ofTask,
      name: "task_review",
      description: "Accept the work, or return it with a comment on what must change.",
      parameters: z.object({ accept: z.boolean(), comment: z.string().trim().max(LONGEST_RESULT).optional() }),
      run: async (args, call) => (await calls()).reviewTask(await board(), args, call),
    }),
  };
}
