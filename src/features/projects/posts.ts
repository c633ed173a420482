// What people see of a project: its status message, and the posts that ask something of them.
import type { Tag } from "../../core/chat/board.ts";
import type { Core } from "../../core/core.ts";
import type { Button, Post } from "../../core/outbox/outbox.ts";
import { describeBalance } from "../../core/usage/accounts.ts";
import { code, fenced, plain, visible } from "../../lib/text/fence.ts";
import { cut, dollars, small } from "../../lib/text/words.ts";
import { dependenciesOf, isAtRest, isClosed, PROJECT, type Project, type Task, tagOf } from "./model.ts";
import type { PlannedTask } from "./plan.ts";
import { type Activity, hasEnded } from "./schedule.ts";

export const ONE_MESSAGE = 1800;

const MARKS: Record<Tag, string> = {
  Waiting: "⏳",
  Working: "🔨",
  Review: "🔍",
  Blocked: "⛔",
  Done: "✅",
  Cancelled: "✖",
};

export type Action = "pause" | "resume" | "cancel" | "budget" | "push";

function button(label: string, action: Action, { id }: Project, argument: number | "" = ""): Button {
  return { id: `${PROJECT}:${action}:${id}:${argument}`, label, tone: action === "cancel" ? "no" : undefined };
}

export async function showStatus(
  { outbox, ledger }: Core<"chat" | "models">,
  project: Project,
  { asking }: Activity,
): Promise<void> {
  const spent = describeBalance(await ledger.accounts.balanceOf(project.account));
  const post = { text: statusOf(project, spent, asking), buttons: buttonsOf(project), silent: true, live: true };
  await outbox.say(`project/${project.id}`, project.conversation, post);
}

/** The person must hear of the end, also when the agent that was to tell them could not. */
export async function reportInstead(core: Core<"chat" | "models">, project: Project, pings: boolean): Promise<void> {
  const spent = describeBalance(await core.ledger.accounts.balanceOf(project.account));
  await core.outbox.say(`project/${crypto.randomUUID()}`, project.conversation, {
    text: `Nothing more can run in this project.\n${statusOf(project, spent, new Set())}`,
    ping: pings ? project.person.id : undefined,
  });
}

/** One message, however many tasks there are: with many, their titles get shorter, and then they go by their ids. */
export function statusOf(project: Project, spent: string, asking: Set<string>): string {
  const { tasks, name, code: work } = project;
  const done = tasks.filter(({ state }) => state === "done").length;
  const head = `**${plain(project.title)}**${phaseOf(project)}`;
  const foot = small(
    [`${done} of ${tasks.length} done`, spent, name, work?.link && `<${work.link}>`].filter(Boolean).join(" · "),
  );
  const byLine = (length: number): string[] =>
    tasks.map(
      (task) => `${MARKS[tagOf(project, task)]} ${plain(cut(task.title, length))} · ${stateOf(project, task, asking)}`,
    );
  const byTag = (length: number): string[] =>
    [...Map.groupBy(tasks, (task) => tagOf(project, task))].map(
      ([tag, own]) => `${MARKS[tag]} ${tag}: ${own.map(({ id }) => plain(cut(id, length))).join(", ")}`,
    );
  const texts = [byLine(100), byLine(30), byTag(40), byTag(10)].map((lines) => [head, ...lines, foot].join("\n"));
  return texts.find(({ length }) => length <= ONE_MESSAGE) ?? cut(texts.at(-1) ?? "", ONE_MESSAGE);
}

export function phaseOf({ cancelledBy, pausedBy, shortAt }: Project): string {
  if (cancelledBy) return ` · cancelled by ${plain(cancelledBy)}`;
  if (pausedBy) return ` · paused by ${plain(pausedBy)}`;
  return shortAt ? " · waits for budget" : "";
}

export function stateOf(project: Project, task: Task, asking: Set<string>): string {
  const { state, agent, reviewer, wait, pausedBy } = task;
  if (isAtRest(task)) return state;
  if (pausedBy) return `paused by ${plain(pausedBy)}`;
  if (asking.has(task.conversation)) return "waits for an answer";
  if (wait) return `waits for ${"budget" in wait ? (project.shortAt ? "budget" : "the day's budget") : "its provider"}`;
  if (project.pausedBy) return "paused";
  if (state === "working") return `${agent} is working`;
  if (state === "review") return `${reviewer} is reviewing`;
  const awaited = state === "waiting" ? dependenciesOf(project, task).filter((each) => each.state !== "done") : [];
  return awaited.length > 0 ? `waits for ${plain(cut(awaited.map(({ id }) => id).join(", "), 40))}` : state;
}

function buttonsOf(project: Project): Button[] {
  const { tasks, pausedBy, code: work } = project;
  const isOver = hasEnded(project);
  const mayOffer = isOver && work?.tip && work.tip !== work.pushed && !work.due;
  return [
    ...(pausedBy ? [button("Resume", "resume", project)] : isOver ? [] : [button("Pause", "pause", project)]),
    ...(tasks.every(isClosed) ? [] : [button("Cancel", "cancel", project)]),
    ...(mayOffer ? [button("Offer the push", "push", project)] : []),
  ];
}

/** Asks once for each limit, and takes the button away when the work no longer waits. */
export async function askForBudget(core: Core<"chat" | "models">, project: Project, isShort: boolean): Promise<void> {
  const { outbox, ledger } = core;
  const { id, title, conversation, person, account, budgetUsd, shortAt } = project;
  if (!isShort && !shortAt) return;
  const balance = await ledger.accounts.balanceOf(account);
  const keyAt = (limit: number): string => `project-budget/${id}/${limit}`;
  project.shortAt = isShort ? balance.limitUsd : undefined;
  if (project.shortAt === shortAt) return;
  if (shortAt) {
    const outcome =
      balance.limitUsd > shortAt ? `The budget is now ${dollars(balance.limitUsd)}.` : "Nothing waits for it now.";
    await outbox.stamp(keyAt(shortAt), conversation, outcome);
  }
  if (!isShort) return;
  await outbox.say(keyAt(balance.limitUsd), conversation, {
    text: `**${plain(title)}** has spent its budget: ${describeBalance(balance)}. Its work waits.`,
    buttons: [{ ...button(`Add budget (${dollars(budgetUsd)})`, "budget", project, balance.limitUsd), tone: "yes" }],
    ping: person.id,
  });
}

export function sayInPost({ outbox }: Core<"chat">, { conversation }: Task, post: Post): Promise<void> {
  return outbox.say(`task/${crypto.randomUUID()}`, conversation, { silent: !post.ping, ...post });
}

export function blockedPost(project: Project, task: Task, pings: boolean): Post {
  return {
    text: `⛔ **Blocked:** ${plain(cut(task.reason ?? "", 800))}\n${small("To set it going again, reply to this message or use `/roundtable task`.")}`,
    buttons: taskButtons(project, task),
    ping: pings ? project.person.id : undefined,
  };
}

export function taskButtons(project: Project, { position }: Task): Button[] {
  return [button("Resume", "resume", project, position), button("Cancel task", "cancel", project, position)];
}

/** Who does it, after what, and how it is checked. The check is shown whole, since a go-ahead lets it run. */
export function describeTask({ id, title, agent, after = [], reviewer, check, model }: PlannedTask): string {
  const facts = [
    `by ${agent}${model ? ` on ${plain(model)}` : ""}`,
    after.length > 0 && `after ${after.map(code).join(", ")}`,
    reviewer && `reviewed by ${reviewer}`,
  ];
  return `${code(id)} **${plain(title)}**: ${facts.filter(Boolean).join(", ")}${check ? `, checked by ${shown(check)}` : ""}`;
}

export function shown(command: string): string {
  return /[`\n\t]/.test(command) ? `\n${fenced(visible(command))}` : code(visible(command));
}

/** A post's first message. */
export function starterOf(project: Project, task: Task): Post {
  const head = `${small(`A task of ${plain(project.title)}`)}\n${describeTask(task)}`;
  const text = `${head}\n${fenced(task.instructions)}`;
  if (text.length <= ONE_MESSAGE) return { text, silent: true };
  const brief = head.length <= ONE_MESSAGE ? head : `**${plain(task.title)}**`;
  return { text: brief, silent: true, file: { name: "task.md", bytes: Buffer.from(text) } };
}
