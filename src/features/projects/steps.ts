// Which step a task needs, and the one that every task has: the check of what was submitted.
import type { Enclosure } from "../../core/inbox/input.ts";
import { MOST_CRASHES } from "../../core/jobs/supervisor.ts";
import type { Outcome, Turn } from "../../core/records/turn.ts";
import { Problem } from "../../lib/problem.ts";
import { abridge, count, small } from "../../lib/text/words.ts";
import type { Board } from "./board.ts";
import { checkoutOf, commitWork, prepare, save } from "./checkouts.ts";
import { merge } from "./merging.ts";
import { isAtRest, type Project, type State, type Task } from "./model.ts";
import { sayInPost } from "./posts.ts";
import { Step } from "./step.ts";
import { accept } from "./transitions.ts";

type Work = (step: Step) => Promise<unknown>;

const WORK: Partial<Record<State, Work>> = {
  preparing: prepare,
  checking: checkSubmission,
  merging: (step) =>
    step.project.code ? merge(step) : step.commit((project, task) => accept(step.board.core, project, task)),
};
const FILES_KEPT = 500;

export async function runStep(board: Board, turn: Turn): Promise<Outcome> {
  const found = await board.records.ofTask(turn.conversation.id);
  const work = found && workFor(found.project, found.task);
  if (!found || !work) return { kind: "skipped", answer: "" };
  if (turn.crashes.before >= MOST_CRASHES && !found.task.merge)
    throw new Problem(`The bot crashed ${MOST_CRASHES} times during this step.`, "The bot's log may show the cause.");
  await turn.crashes.count();
  await work(new Step(board, turn, found));
  return { kind: "answered", answer: "" };
}

function workFor(project: Project, task: Task): Work | undefined {
  if (isAtRest(task)) return task.isUnsaved ? save : undefined;
  return (project.pausedBy || task.pausedBy) && !task.merge ? undefined : WORK[task.state];
}

async function checkSubmission(step: Step): Promise<void> {
  const { core } = step.board;
  const inGit = step.project.code && (await commitWork(step));
  if (step.project.code && !inGit) return;
  const { calls, files: inWorkspace } = await step.record();
  const files = inGit?.files ?? inWorkspace;
  const outputs = await step.check();
  // What a check has written is neither reviewed nor committed.
  if (step.task.commit) await (await checkoutOf(step)).resetTo(step.task.commit);
  if (!outputs) return;
  const changed: Enclosure = {
    kind: "record",
    label: "the files that changed",
    text: abridge(files.join("\n"), 6000) || "None.",
  };
  const kept = files.length > FILES_KEPT ? [...files.slice(0, FILES_KEPT), `${files.length - FILES_KEPT} more`] : files;
  await step.commit(async (project, task) => {
    const record = [calls, changed, ...outputs, ...(inGit?.record ?? [])];
    Object.assign(task, { record, files: kept, passed: step.checks, needsSetup: false });
    if (outputs.length > 0)
      await sayInPost(core, task, {
        text: small(`✓ The bot ran ${count(outputs.length, "check")}, and nothing failed.`),
      });
    if (task.reviewer) task.state = "review";
    else await accept(core, project, task);
  });
}
