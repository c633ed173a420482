import { anchorOf, subagentId } from "../../core/chat/conversations.ts";
import type { Core } from "../../core/core.ts";
import { distrusted, needsPing, newContext } from "../../core/inbox/input.ts";
import type { Job, JobEnding, JobKind } from "../../core/jobs/job.ts";
import type { Button } from "../../core/outbox/outbox.ts";
import type { Call } from "../../core/tool.ts";
import { plain } from "../../lib/text/fence.ts";
import { count, cut, cutMiddle, small } from "../../lib/text/words.ts";

declare module "../../core/inbox/input.ts" {
  interface InputKinds {
    /** The task, for the worker. */
    research: true;
    report: true;
  }
  interface Input {
    /** The job that a task belongs to. */
    job?: string;
  }
}

export interface Research extends Job {
  text: string;
  progress: Progress;
  /** The session that asked had read no untrusted text. */
  isClean?: boolean;
}

export const RESEARCH = "research";
export const STOP_TASK = "task";
const LONGEST_REPORT = 40_000;

interface Progress {
  searched: string[];
  /** URLs, each once. */
  read: string[];
}

const RECENT = 3;

/** A thread cannot hold another, so a task from a thread or a direct message is shown in place. */
export async function startResearch(
  core: Core<"chat" | "turns">,
  { turn, agent, session }: Call,
  title: string,
  text: string,
): Promise<void> {
  const { jobs, conversations, outbox, surface } = core;
  const {
    conversation: asking,
    plan: { person, context },
  } = turn;
  const id = crypto.randomUUID();
  const threaded = asking.kind === "home" && surface.can.openThreads;
  const thread = { host: asking.host, parent: asking.id, title, opener: RESEARCH, scope: asking.scope };
  const place = threaded ? await conversations.thread(id, thread) : asking;
  const where = { conversation: asking.id, thread: place.id };
  const job = await jobs.add<Research>({
    id,
    kind: RESEARCH,
    ...where,
    turn: turn.id,
    agent,
    person,
    context,
    title,
    text,
    progress: { searched: [], read: [] },
    isClean: session.state.clean && !context.untrusted && !context.exposed,
  });
  if (threaded) await outbox.say(anchorOf(place.id), asking.id, { text: `🔎 Research: ${plain(title)}` });
  await outbox.say(`task/${id}`, place.id, { text: `**Task from ${agent}**\n${text}` });
  await showProgress(core, job, "Waiting to start…");
}

/** The job keeps a task's place in the queue and in the list of jobs. The work is a subagent's turn. */
export function researchJobs(core: Core<"chat" | "turns">): JobKind<Research> {
  const { conversations, inbox, turns, clock } = core;
  return {
    name: RESEARCH,
    atOnce: 3,
    async begin(job) {
      const { id, agent, person, title, text, context } = job;
      const asking = await conversations.get(job.conversation);
      const own = asking && (await conversations.subagent(id, asking, { host: agent, title }));
      const task = { person, text, job: id, at: clock(), context: newContext(context.requestId, context.began) };
      if (own) await inbox.add(`research/${id}`, own.id, { kind: "research", ...task });
      await showProgress(core, job, "Researching…");
    },
    async ended(job, ending) {
      if (ending.kind === "stopped")
        await turns.interrupt({ conversation: subagentId(job.conversation, job.id), by: ending.by });
      await deliverReport(core, job, ending);
    },
  };
}

export function showProgress(
  { outbox }: Core<"chat">,
  { id, thread, state, progress }: Research,
  status: string,
): Promise<void> {
  const buttons: Button[] = state === "done" ? [] : [{ id: `${STOP_TASK}:${id}`, label: "Stop", tone: "no" }];
  return outbox.say(`progress/${id}`, thread, { text: describeProgress(status, progress), buttons, silent: true });
}

/** Whatever came of it is posted in the task's thread, and goes back to the agent as a new turn. */
async function deliverReport(core: Core<"chat">, job: Research, ending: JobEnding): Promise<void> {
  const { outbox, inbox, secrets, clock } = core;
  const { id, title, person, agent, context } = job;
  const [status, report] = reportOf(ending, (text) => secrets.redact(text));
  await showProgress(core, job, status);
  await outbox.say(`report/${id}`, job.thread, { text: report, untrusted: true });
  if (ending.kind === "stopped" && ending.quietly) return;
  await inbox.add(`report/${id}`, job.conversation, {
    kind: "report",
    from: `the research worker on ${title}`,
    text: cutMiddle(report, LONGEST_REPORT),
    person,
    agent,
    at: clock(),
    ping: !context.askedBy?.length && needsPing(context, clock()),
    context: distrusted(context),
  });
}

function reportOf(ending: JobEnding, redact: (text: string) => string): [status: string, report: string] {
  switch (ending.kind) {
    case "done":
      return ["Done.", redact(ending.report)];
    case "stopped":
      return ["Stopped.", `The research was stopped by ${plain(ending.by)} before it had a report.`];
    default:
      return ["Failed.", `The research failed: ${cut(redact(ending.reason), 600)}`];
  }
}

/** The totals, and under them the latest searches and pages. */
function describeProgress(status: string, { searched, read }: Progress): string {
  const recent = [
    ...searched.slice(-RECENT).map((query) => `searched ${query}`),
    ...read.slice(-RECENT).map((url) => `read ${url}`),
  ];
  const totals = `${status} ${count(searched.length, "search")} made, ${count(read.length, "page")} read.`;
  return [totals, ...recent.map((line) => small(plain(cut(line, 120))))].join("\n");
}
