// What agents read about a project. Other agents' words come in tags of their own, so they cannot pass for the bot's.
import type { Config } from "../../config/schema.ts";
import { note, type Passage, tag } from "../../core/inbox/envelope.ts";
import { distrusted, type Enclosure, type Input, type RequestContext } from "../../core/inbox/input.ts";
import { abridge, count } from "../../lib/text/words.ts";
import { ATTEMPTS, actorOf, branchOf, dependenciesOf, type Project, type Task } from "./model.ts";

const RESULTS_REPORTED = 24_000;
const FILES_NAMED = 40;

const AS_AUTHOR = `Work on your task until you call task_finish, or task_block if only a person can help. Nobody is watching, so do not stop to ask or to report progress. The bot runs the task's check itself. Later tasks get only your result and your files.`;
const AS_REVIEWER = `You review one task. Judge it by the bot's record and by the files, not by its author's word. Nobody is watching. Do not mend it yourself: end with task_review.`;
const IN_A_CHECKOUT = `The workspace is this task's own checkout. The bot commits the files that are there, merges them and deletes the checkout, so whatever git ignores is lost.`;
const IN_THEIR_CHECKOUT = `The workspace is the task's checkout, and is read-only for you. The bot has run the checks. To run something that writes, copy the files to /tmp. AGENTS.md, if there is one, has the repository's rules, unless the diff changes it.`;

/** The same for all of a project's tasks, so that they share the start of their prompts. */
export function promptOf(
  { title, goal, domains, code }: Project,
  isReviewer: boolean,
  { repositories }: Config,
): string {
  const { setup, check } = repositories[code?.repository ?? ""] ?? {};
  return [
    `This conversation is one task of a project.\n${tag("project", { title }, goal)}`,
    isReviewer ? AS_REVIEWER : AS_AUTHOR,
    code ? (isReviewer ? IN_THEIR_CHECKOUT : IN_A_CHECKOUT) : "Other tasks share the workspace.",
    setup && `The bot has set it up with:\n${tag("setup", {}, setup)}`,
    check && `Every task must pass:\n${tag("check", {}, check)}`,
    domains.length > 0 && `Commands may reach ${domains.join(", ")}.`,
  ]
    .filter(Boolean)
    .join("\n");
}

/** A task's instructions and what came before it. Direct dependencies get most of the `room`. */
export function briefOf(project: Project, task: Task, room: number): string {
  const { id, title, agent, reviewer, instructions, check } = task;
  const direct = dependenciesOf(project, task);
  const earlier = new Set(direct);
  for (const each of earlier) for (const before of dependenciesOf(project, each)) earlier.add(before);
  const results = [...earlier].map((each) => {
    const share = direct.includes(each) ? room / direct.length : room / 4 / (earlier.size - direct.length);
    const { label, text } = resultOf(each, share);
    return tag("result", { label }, text);
  });
  const checks = check ? [tag("check", {}, check)] : [];
  return [tag("instructions", { id, title, agent, reviewer }, instructions, checks), ...results].join("\n");
}

/** What sets a task's agent or reviewer to work. In any other state it is the bot's turn. */
export function inputFor(
  task: Task,
): Pick<Input, "kind" | "text" | "agent" | "enclosures" | "verdict" | "startsTask"> | undefined {
  const agent = actorOf(task);
  if (!agent) return undefined;
  const { instructions, result = "", record = [] } = task;
  if (!task.hasBegun) return { kind: "task", agent, text: instructions, startsTask: true };
  if (task.state === "review") {
    const enclosures: Enclosure[] = [{ kind: "result", label: `${task.agent}'s own words`, text: result }, ...record];
    return { kind: "task", agent, text: "Review this work, and call task_review.", enclosures };
  }
  // With no verdict it thinks as hard as before.
  return { kind: "task", agent, verdict: {}, text: "Go on with the task." };
}

export const BEGIN = note("Begin your task.");

const FOR_THE_AUTHOR = note(
  "These were written to the task's agent. Where they differ from its instructions, they stand.",
);

/** Why the task came back, and what people have written, as far as this agent has yet to read them. */
export function newsFor({ agent: author, feedback, heard }: Task, agent: string): Passage[] {
  const unread = heard.filter(({ readBy }) => !readBy.includes(agent));
  const said = (text: string): Passage => ({ text, images: [] });
  if (agent !== author) return unread.length > 0 ? [said(FOR_THE_AUTHOR), ...unread] : [];
  const details = feedback?.enclosures?.map(({ kind, label, text }) => tag(kind, { label }, text));
  return feedback ? [said(tag("note", {}, feedback.text, details)), ...unread] : unread;
}

export function attemptsLeft({ attempts }: Task): string {
  return `${count(ATTEMPTS - attempts, "attempt")} left.`;
}

export function reportOf(project: Project, spent: string): Pick<Input, "text" | "enclosures" | "context"> {
  const { tasks, code } = project;
  const done = tasks.filter(({ state }) => state === "done");
  const text = [
    `Nothing more can run in the project ${project.name}. Tell the person what is done, what is blocked and why, and what it cost. Only they can set a blocked task going again, by writing in its post.`,
    ...tasks.map((task) => lineOf(project, task)),
    `Spent: ${spent}.`,
    ...(code?.due === "offer" ? [`A card asks them whether to push ${branchOf(project)}.`] : []),
  ].join("\n");
  const room = RESULTS_REPORTED / tasks.length;
  const setbacks = tasks.flatMap(({ id, state, feedback }) =>
    (state === "blocked" ? (feedback?.enclosures ?? []) : []).map((each) => ({
      ...each,
      label: `task ${id}: ${each.label}`,
      text: abridge(each.text, Math.floor(room)),
    })),
  );
  const enclosures = [...done.map((task) => resultOf(task, room)), ...setbacks];
  return {
    text,
    enclosures,
    context: tasks.reduce((context, task) => withDistrustOf(context, task.context), project.context),
  };
}

/** On one line, with what an agent wrote in quotes. */
export function lineOf(project: Project, task: Task): string {
  const { id, title, agent, state, reason, pausedBy } = task;
  const awaited = dependenciesOf(project, task).filter((each) => each.state !== "done");
  const details = [
    state === "waiting" && awaited.length > 0 && ` for ${awaited.map((each) => each.id).join(", ")}`,
    state === "blocked" && `: ${JSON.stringify(reason)}`,
    pausedBy && ", paused",
  ];
  return `- ${id} ${JSON.stringify(title)} (${agent}): ${state}${details.filter(Boolean).join("")}`;
}

export function resultOf({ id, title, agent, result = "", files = [] }: Task, room: number): Enclosure {
  const more = files.length > FILES_NAMED ? `, and ${files.length - FILES_NAMED} more` : "";
  const changed = files.length > 0 ? `\nFiles changed: ${files.slice(0, FILES_NAMED).join(", ")}${more}` : "";
  return {
    kind: "result",
    label: `task ${id} by ${agent}: ${title}`,
    text: abridge(result, Math.floor(room)) + changed,
  };
}

/** Whoever reads a task's words has read all that it has. */
export function withDistrustOf(
  context: RequestContext,
  { untrusted, onlyFrom, exposed }: RequestContext,
): RequestContext {
  return { ...(untrusted ? distrusted(context, onlyFrom) : context), exposed: context.exposed || exposed };
}
