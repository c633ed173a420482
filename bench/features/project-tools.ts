// The tools of projects. Those of a task are timed from the model's call until the bot's next step shows.
import { setTimeout as sleep } from "node:timers/promises";
import { call, roleIn, task } from "../../test/support/projects.ts";
import type { Site } from "./site.ts";
import type { Case } from "./timing.ts";
import { toolCase } from "./tool-case.ts";

const large = "40 tasks";

/** All wait for the first. */
function planOf(site: Site) {
  const part = (id: string, after: string[]) =>
    task(id, { agent: "agent-1", reviewer: "agent-2", after, instructions: site.prose(200, 4000) });
  const later = Array.from({ length: site.pick(1, 39) }, (_, index) => part(`later-${index}`, ["first"]));
  const title = site.newName();
  return { title, goal: "Measure it.", tasks: [{ ...part("first", []), title: `First of ${title}` }, ...later] };
}

/** `play` answers each request of a task. Gives the project's name. */
async function begin(site: Site, play: Site["stage"]["agent"]): Promise<string> {
  const plan = planOf(site);
  await site.startAfresh();
  const { answer } = await site.use("project_create", plan, { until: "Waiting for a go-ahead" });
  site.stage.agent = play;
  const posts = () => site.stage.discord.channels.filter(({ parent }) => parent?.name === "tasks").length;
  const expected = posts() + plan.tasks.length;
  await site.stage.discord.owner.press(answer, "Approve");
  await site.stage.until("the board", () => posts() >= expected);
  // Forty posts use up Discord's 50 requests for that second.
  await sleep(site.pick(0, 1000));
  return plan.title;
}

const postOf = ({ stage }: Site, title: string) =>
  stage.discord.channels.find(({ name }) => name === `First of ${title}`);

const act = ({ stage }: Site, id: string, action: string) =>
  stage.discord.owner.run(stage.entry, "/roundtable task", { id, action });

export async function pausedProject(site: Site): Promise<string> {
  const name = await begin(site, () => ({ hang: true }));
  await act(site, name, "pause");
  await site.stage.waitForPost(new RegExp(`${name}\\*\\* · paused`));
  return name;
}

/** The calls before the last are made at once. It ends at the next request, or at a post with the words `until`. */
function inTask(name: string, calls: object[], until?: string): Case {
  return {
    ...{ name, large },
    async prepare(site) {
      const { stage } = site;
      const { promise: go, resolve } = Promise.withResolvers<void>();
      const askedAt: number[] = [];
      const project = await begin(site, async (request) => {
        if (!roleIn(request)) return "Noted.";
        const count = askedAt.push(Date.now());
        if (count === calls.length) await go;
        return calls[count - 1] ?? (until ? "Noted." : { hang: true });
      });
      await stage.until("the call", () => askedAt.length >= calls.length);
      return async () => {
        const began = Date.now();
        resolve();
        const ended = until
          ? (await stage.waitForPost(until, { channel: postOf(site, project) })).createdAt
          : await stage.until("the next request", () => askedAt[calls.length]);
        await act(site, project, "cancel");
        return ended - began;
      };
    },
  };
}

const finish = call("task_finish", { result: "Measured." });

export const projectTools: Case[] = [
  toolCase("project_create, its card", { args: planOf, until: "Waiting for a go-ahead", gives: /budget/, large }),
  toolCase("task_list", { args: async (site) => ({ project: await pausedProject(site) }), gives: /later-0/, large }),
  toolCase("task_add", {
    args: async (site) => ({ project: await pausedProject(site), tasks: [task("more", { agent: "agent-1" })] }),
    gives: /^Added 1 task/,
    large,
  }),
  toolCase("task_update", {
    args: async (site) => ({ id: await pausedProject(site), action: "cancel" }),
    gives: /^Cancelled/,
    large,
  }),
  inTask("task_finish", [finish]),
  inTask("task_review", [finish, call("task_review", { accept: true })]),
  inTask("task_block", [call("task_block", { reason: "Which?" })], "Blocked"),
];
