import { anchorOf } from "../../core/chat/conversations.ts";
import type { Core } from "../../core/core.ts";
import type { Call } from "../../core/feature.ts";
import { distrusted, needsPing } from "../../core/inbox/input.ts";
import type { Job, JobEnding } from "../../core/jobs/job.ts";
import { MOST_CRASHES } from "../../core/jobs/supervisor.ts";
import type { Button } from "../../core/outbox/outbox.ts";
import { plain } from "../../lib/text/fence.ts";
import { cut, cutMiddle } from "../../lib/text/words.ts";
import { describeProgress, noProgress, type Progress } from "./progress.ts";

declare module "../../core/inbox/input.ts" {
  interface InputKinds {
    report: true;
  }
}

/** A research job. */
export interface Task extends Job {
  text: string;
  progress: Progress;
  /** The session that asked had read no untrusted text. */
  isClean?: boolean;
}

export const RESEARCH = "research";
export const STOP_TASK = "task";
const LONGEST_REPORT = 40_000;

/** A thread cannot hold another, so a task from a thread or a direct message is shown in place. */
export async function startTask(
  core: Core,
  { turn, agent, session }: Call,
  title: string,
  text: string,
): Promise<void> {
  const { jobs, conversations, outbox, surface } = core;
  const {
    conversation: asking,
    plan: { person, trail },
  } = turn;
  const id = crypto.randomUUID();
  const threaded = asking.kind === "home" && surface.can.openThreads;
  const place = threaded ? await conversations.thread(id, { host: asking.host, parent: asking.id, title }) : asking;
  const where = { conversation: asking.id, thread: place.id };
  const task = await jobs.add<Task>({
    id,
    kind: RESEARCH,
    ...where,
    turn: turn.id,
    agent,
    person,
    trail,
    title,
    text,
    progress: noProgress(),
    isClean: session.state.clean && !trail.untrusted && !trail.exposed,
  });
  if (threaded) await outbox.say(anchorOf(place.id), asking.id, { text: `🔎 Research: ${plain(title)}` });
  await outbox.say(`task/${id}`, place.id, { text: `**Task from ${agent}**\n${text}` });
  await showProgress(core, task, "Waiting to start…");
}

export function showProgress({ outbox }: Core, { id, thread, state, progress }: Task, status: string): Promise<void> {
  const buttons: Button[] = state === "done" ? [] : [{ id: `${STOP_TASK}:${id}`, label: "Stop", tone: "no" }];
  return outbox.say(`progress/${id}`, thread, { text: describeProgress(status, progress), buttons, silent: true });
}

/** Whatever came of it is posted in the task's thread, and goes back to the agent as a new turn. */
export async function deliverReport(core: Core, task: Task, ending: JobEnding): Promise<void> {
  const { outbox, inbox, secrets, clock } = core;
  const { id, title, person, agent, trail } = task;
  const [status, report] = reportOf(ending, (text) => secrets.redact(text));
  await showProgress(core, task, status);
  await outbox.say(`report/${id}`, task.thread, { text: report, untrusted: true });
  if (ending.kind === "stopped" && ending.quietly) return;
  await inbox.add(`report/${id}`, task.conversation, {
    kind: "report",
    from: `the research worker on ${title}`,
    text: cutMiddle(report, LONGEST_REPORT),
    person,
    agent,
    at: clock(),
    ping: !trail.askedBy?.length && needsPing(trail, clock()),
    trail: distrusted(trail),
  });
}

function reportOf(ending: JobEnding, redact: (text: string) => string): [status: string, report: string] {
  switch (ending.kind) {
    case "done":
      return ["Done.", redact(ending.report)];
    case "stopped":
      return ["Stopped.", `The research was stopped by ${plain(ending.by)} before it had a report.`];
    case "crashed":
      return ["Failed.", `The research failed: the bot crashed ${MOST_CRASHES} times while it ran.`];
    case "failed":
      return ["Failed.", `The research failed: ${cut(redact(ending.reason), 600)}`];
  }
}
