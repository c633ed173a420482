// A stage with a team, for projects. Each task's author and reviewer follow a script of their own.
import type { TestContext } from "vitest";
import type { Channel, Message, ModelRequest } from "../../src/testing/index.ts";
import { createStage, type Stage, type StageOptions } from "./stage.ts";
import { textOf } from "./talk.ts";
import { everythingIn } from "./tool-user.ts";
import { withButton } from "./workspace.ts";

/** Room for a busy machine: one wait may span several tasks, and each runs many programs. */
export const PROJECT_MS = 100_000;

export const call = (name: string, args: object = {}) => ({ toolCalls: [{ name, args }] });
export const run = (command: string, more = {}) => call("bash", { command, ...more });
export const finish = (result = "It is done.") => call("task_finish", { result });
export const verdict = (accept: boolean, comment?: string) => call("task_review", { accept, comment });
export const task = (id: string, more = {}) => ({
  id,
  title: `Part ${id}`,
  instructions: `Do part ${id}.`,
  agent: "ada",
  ...more,
});

/** Gives each reply in turn, and the last from then on. It counts answers in the request, so a repeat gets the same. */
export const inOrder =
  (...replies) =>
  (request: ModelRequest) => {
    const answers = request.body.messages.filter(
      ({ role, content }) => role === "assistant" && !String(content).startsWith("I have processed"),
    );
    const reply = replies[Math.min(answers.length, replies.length - 1)];
    return typeof reply === "function" ? reply(request) : reply;
  };

export function gate() {
  const { promise, resolve } = Promise.withResolvers<void>();
  return { open: () => resolve(), before: (reply) => () => promise.then(() => reply) };
}

/** `a` for the author of task a, `a?` for its reviewer, and undefined outside any task. */
export function roleIn(request: ModelRequest): string | undefined {
  const id = /<rt:instructions id="([^"]+)"/.exec(everythingIn(request).replaceAll('\\"', '"'))?.[1];
  return id && (request.tools.includes("task_review") ? `${id}?` : id);
}

export const AGENTS = ["ada", "ben", "cleo"].map((name) => ({ name, displayName: name, prompt: "You work." }));

export type Crew = ReturnType<typeof crewOn>;

export async function createCrew(context: TestContext, { config, ...options }: StageOptions = {}) {
  const stage = await createStage(context, {
    ...options,
    config: (discord) => ({
      agents: AGENTS,
      shell: "virtual",
      access: { admins: { users: [discord.alice.id] }, members: { users: [discord.bob.id] } },
      pi: { retry: { maxRetries: 0 } },
      ...(typeof config === "function" ? config(discord) : config),
    }),
  });
  return crewOn(stage);
}

export async function startCrew(context: TestContext, options: StageOptions = {}) {
  const crew = await createCrew(context, options);
  await crew.stage.start();
  return crew;
}

export function crewOn(stage: Stage) {
  const { discord } = stage;
  const { owner } = discord;
  /** By role. Unscripted, an author submits at once, a reviewer accepts, and `coordinator` has nothing to add. */
  const scripts: Record<string, (request: ModelRequest) => unknown> = {};
  const orders: object[] = [];
  stage.agent = (request) => {
    const role = roleIn(request);
    if (role) return scripts[role]?.(request) ?? (role.endsWith("?") ? verdict(true) : finish(`Result of ${role}.`));
    const order = /Order (\d+)\.(?![\s\S]*<rt:(project|choice))/.exec(request.text)?.[1];
    const isAnswered = request.body.messages.at(-1)?.role === "tool";
    if (isAnswered) return `It says: ${request.toolResult}`;
    return order ? orders[Number(order)] : (scripts.coordinator?.(request) ?? "Noted.");
  };

  const postOf = (id: string) => discord.channels.findLast(({ name }) => name === `Part ${id}`) as Channel;
  const tagOf = (id: string) => postOf(id) && discord.tagsOf(postOf(id)).join();
  type Where = Parameters<Stage["ask"]>[2];

  /** Has the agent there make a call, and waits for a post that fits. */
  const order = (name: string, args: object, expected: Parameters<Stage["ask"]>[1] = "It says", where?: Where) =>
    stage.ask(`Order ${orders.push(call(name, args)) - 1}.`, expected, where);
  const planOf = (tasks: object[], more = {}) => ({ title: "Regatta", goal: "Hold the regatta.", tasks, ...more });
  const propose = (tasks: object[], more = {}, where?: Where) =>
    order("project_create", planOf(tasks, more), withButton("Approve"), where);

  return {
    ...{ stage, discord, owner, scripts, postOf, tagOf, order, planOf, propose },
    async begin(tasks: object[], more = {}, where: Where = {}) {
      await (where.as ?? owner).press(await propose(tasks, more, where), "Approve");
    },
    reaches: (id: string, tag: string) => stage.until(`task ${id} to be ${tag}`, () => tagOf(id) === tag, PROJECT_MS),
    requests: (role?: string) => stage.requests("agent").filter((request) => roleIn(request) === role),
    reports: () => stage.requests("agent").filter(({ text }) => text.includes("<rt:project from")),
    status: (channel = stage.entry) =>
      stage.posts(channel).findLast(({ content }) => / of \d+ done/.test(content)) as Message,
    button: async (label: string, channel?: Channel) => stage.waitForPost(withButton(label), { channel }),
    textsIn: (id: string) =>
      stage
        .posts(postOf(id))
        .map(({ content }) => content)
        .join("\n"),
    pings: () => discord.channels.flatMap((channel) => stage.posts(channel).filter(({ pinged }) => pinged.length > 0)),
    command: async (line: string, options = {}, as = owner, channel = stage.entry) =>
      textOf(await as.run(channel, line, options)),
  };
}
