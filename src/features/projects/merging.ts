// The step that merges a task. The project's branch gets one commit for it, so its failed attempts are never pushed.
import { code } from "../../lib/text/fence.ts";
import { small } from "../../lib/text/words.ts";
import { repositoryOf, tipOf } from "./branch.ts";
import { checkoutOf, keepOnBranch, listOf, setUp } from "./checkouts.ts";
import { branchOf } from "./model.ts";
import { sayInPost } from "./posts.ts";
import type { Step } from "./step.ts";
import { complete, hasMessage } from "./transitions.ts";

const BROUGHT_IN = ", once the work that was merged meanwhile had been brought in";
const CONFLICT =
  "Work that was merged meanwhile conflicts with this. The bot has begun the merge: resolve these files and git add them, and do not abort it. A binary or deleted file has no markers, so see git status.";

/** Brings in the project's branch, checks again, and only then moves that branch. */
export async function merge(step: Step): Promise<void> {
  const repository = repositoryOf(step);
  const planned = step.task.merge ?? (await planMerge(step));
  if (!planned) return;
  const { from, to } = planned;
  await step.board.core.store.flush();
  await repository.move(branchOf(step.project), from, to);
  const isMerged = await repository.contains(await tipOf(step), to);
  // Before the task is done, so that a kill leaves no checkout behind.
  if (isMerged) await removeCheckout(step);
  await step.commit(async (project, task) => {
    task.merge = undefined;
    if (!isMerged || !project.code) return;
    if (from !== to) project.code.tip = to;
    complete(project, task);
    const said =
      from === to ? "It changed no file." : `Merged into ${code(branchOf(project))} as ${code(to.slice(0, 12))}.`;
    await sayInPost(step.board.core, task, { text: small(`✓ ${said}`) });
  });
}

async function planMerge(step: Step): Promise<{ from: string; to: string } | undefined> {
  const { commit = "" } = step.task;
  const repository = repositoryOf(step);
  const from = await tipOf(step);
  const hasNothing = await repository.contains(from, commit);
  const checked = hasNothing ? from : (await repository.contains(commit, from)) ? commit : await bringIn(step, from);
  if (!checked) return undefined;
  const to = await repository.squash(checked, from, step.signed);
  let planned: { from: string; to: string } | undefined;
  await step.commit(async (project, task) => {
    if (!project.pausedBy && !task.pausedBy && !(await hasMessage(step.board.core, task)))
      planned = task.merge = { from, to };
  });
  return planned;
}

/** Gives the task's work together with `tip`, once that has passed the checks. Otherwise the task is sent back. */
async function bringIn(step: Step, tip: string): Promise<string | undefined> {
  const { commit = "", agent: author, id } = step.task;
  const checkout = await checkoutOf(step);
  const message = `Merge ${branchOf(step.project)} into ${id}`;
  const merged = await repositoryOf(step).merge(commit, tip, { message, author });
  await checkout.resetTo("commit" in merged ? merged.commit : commit);
  if ("conflicts" in merged) {
    await checkout.startMerge(tip);
    await step.commit((_, task) => Object.assign(task, { needsSetup: true }));
    return step.sendBack(CONFLICT, [listOf(merged.conflicts)]);
  }
  await keepOnBranch(step, merged.commit);
  // That work may have added a dependency.
  const failure = await setUp(step);
  if (failure) return step.sendBack(`The repository's setup failed${BROUGHT_IN}.`, [failure]);
  const passed = await step.check(BROUGHT_IN);
  await checkout.resetTo(merged.commit);
  return passed && merged.commit;
}

/** A checkout that cannot be removed takes room, and nothing else. */
async function removeCheckout(step: Step): Promise<void> {
  const { workspaces, log } = step.board.core;
  try {
    await (await checkoutOf(step)).remove();
    await workspaces.forget(step.turn.conversation.scope);
  } catch (error) {
    step.turn.signal.throwIfAborted();
    log.warn({ err: error }, "a merged checkout was not removed");
  }
}
