// The steps of a task in a repository. Each can be repeated after a kill, and none deletes work that is not merged.
import type { Enclosure } from "../../core/inbox/input.ts";
import { repositoryNamed } from "../../core/repositories.ts";
import { Checkout } from "../../lib/git/checkout.ts";
import { GIT_SECONDS } from "../../lib/git/confined.ts";
import type { Repository } from "../../lib/git/repository.ts";
import { Problem } from "../../lib/problem.ts";
import { code } from "../../lib/text/fence.ts";
import { abridge, cutMiddle, small } from "../../lib/text/words.ts";
import { branchOf } from "./model.ts";
import { sayInPost } from "./posts.ts";
import type { Step } from "./step.ts";
import { complete, hasMessage } from "./transitions.ts";

const DIFF_READ = 30_000;

/** Makes the task's checkout from the project's branch as it is now. */
export async function prepare(step: Step): Promise<void> {
  const { config } = step.board.core;
  const repository = repositoryOf(step);
  let base = step.project.code?.base;
  if (!base) {
    const { commit } = await repository.fetch(step.turn.signal);
    // Of tasks that start together, the first to get here decides.
    await step.commit(({ code }) => {
      if (code) base = code.base ??= commit;
    });
  }
  if (!base) return;
  await repository.move(branchOf(step.project), undefined, base);
  if (step.project.code?.pushed) await bringInPushed(step);
  await (await checkoutOf(step)).create(await tipOf(step), ownBranchOf(step));
  const setup = config.repositories[step.project.code?.repository ?? ""]?.setup;
  const result = setup ? await step.run(setup) : undefined;
  if (result?.failed)
    throw new Problem(
      `The repository's setup failed: ${cutMiddle(result.text, 600)}`,
      "Mend that, and resume the task.",
    );
  await step.commit((_, task) => Object.assign(task, { state: "working", isPrepared: true }));
}

/** People may have added to the branch since it was pushed, and the next push could not go past that. */
async function bringInPushed(step: Step): Promise<void> {
  const repository = repositoryOf(step);
  const branch = branchOf(step.project);
  await repository.fetch(step.turn.signal);
  const [ours, theirs] = [await tipOf(step), await repository.remoteTip(branch)];
  if (!theirs) return;
  const merged = await repository.merge(ours, theirs, { message: `Merge origin/${branch}`, author: step.task.agent });
  if ("conflicts" in merged) {
    throw new Problem(
      `What was pushed to ${branch} conflicts with work that is not pushed yet, in ${cutMiddle(merged.conflicts.join(", "), 400)}.`,
      "Revert it there, and resume the task.",
    );
  }
  if (!(await repository.move(branch, ours, merged.commit))) await bringInPushed(step);
}

/** Commits what is in the checkout. Gives nothing if that has sent the task back. */
export async function commitWork(
  step: Step,
): Promise<{ commit: string; files: string[]; diff: Enclosure } | undefined> {
  const { title, agent } = step.task;
  const repository = repositoryOf(step);
  const message = step.board.core.secrets.redact(title);
  const commit = await (await checkoutOf(step)).commit({ message, author: agent });
  await keepOnBranch(step, commit);
  const tip = await tipOf(step);
  const marked = await repository.markers(tip, commit);
  if (marked.length > 0) return step.sendBack("Conflict markers are left in these files.", [listOf(marked)]);
  const { files, diff } = await repository.changes(tip, commit);
  const text = abridge(diff.toString(), DIFF_READ) || "Nothing has changed.";
  const label = `the diff of ${commit.slice(0, 12)}; all of it is in git diff ${tip.slice(0, 12)}...HEAD`;
  return { commit, files: files.map(({ path }) => path), diff: { kind: "record", label, text } };
}

/** Brings in the project's branch, checks again, and only then moves that branch. */
export async function merge(step: Step): Promise<void> {
  const repository = repositoryOf(step);
  const planned = step.task.merge ?? (await planMerge(step));
  if (!planned) return;
  const { from, to } = planned;
  await step.board.core.store.flush();
  await repository.move(branchOf(step.project), from, to);
  const tip = await tipOf(step);
  const isMerged = await repository.contains(tip, to);
  // Before the task is done, so that a kill leaves no checkout behind.
  if (isMerged) await removeCheckout(step);
  await step.commit(async (project, task) => {
    task.merge = undefined;
    if (!isMerged || !project.code) return;
    if (tip !== project.code.base) project.code.tip = tip;
    complete(project, task);
    const said =
      from === to ? "It changed no file." : `Merged into ${code(branchOf(project))} as ${code(to.slice(0, 12))}.`;
    await sayInPost(step.board.core, task, { text: small(`✓ ${said}`) });
  });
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

async function planMerge(step: Step): Promise<{ from: string; to: string } | undefined> {
  const { commit = "", agent, id } = step.task;
  const repository = repositoryOf(step);
  const from = await tipOf(step);
  let to = (await repository.contains(from, commit)) ? from : commit;
  if (!(await repository.contains(to, from))) {
    const checkout = await checkoutOf(step);
    const merged = await repository.merge(commit, from, {
      message: `Merge ${branchOf(step.project)} into ${id}`,
      author: agent,
    });
    await checkout.resetTo("commit" in merged ? merged.commit : commit);
    if ("conflicts" in merged) {
      await checkout.startMerge(from);
      const why =
        "Work that was merged meanwhile conflicts with this. Both sides are now in these files, to be resolved.";
      return step.sendBack(why, [listOf(merged.conflicts)]);
    }
    to = merged.commit;
    await keepOnBranch(step, to);
    if (!(await step.check(", once the work that was merged meanwhile had been brought in"))) return undefined;
  }
  let planned: { from: string; to: string } | undefined;
  await step.commit(async (project, task) => {
    if (!project.pausedBy && !task.pausedBy && !(await hasMessage(step.board.core, task)))
      planned = task.merge = { from, to };
  });
  return planned;
}

/** Puts what a blocked or cancelled task has changed on its branch, and leaves its checkout as it is. */
export async function save(step: Step): Promise<void> {
  const { core } = step.board;
  const { title, agent } = step.task;
  const message = `Unfinished: ${core.secrets.redact(title)}`;
  const commit = await (await checkoutOf(step)).snapshot({ message, author: agent });
  const isNew = !(await repositoryOf(step).contains(await tipOf(step), commit));
  if (isNew) await keepOnBranch(step, commit);
  await step.commit(async (project, task) => {
    task.isUnsaved = false;
    const mirror = `repositories/${project.code?.repository}.git`;
    const text = `Its changes are kept on the branch ${code(ownBranchOf(step))}, in ${code(mirror)} of the bot's data folder.`;
    if (isNew) await sayInPost(core, task, { text: small(text) });
  });
}

function repositoryOf({ board, project }: Step): Repository {
  return repositoryNamed(board.core, project.code?.repository);
}

async function checkoutOf(step: Step): Promise<Checkout> {
  const { board, task, turn } = step;
  const { shell, workspaces } = board.core;
  const { scope } = turn.conversation;
  if (!shell || (await shell.mode()) === "virtual")
    throw new Problem("A task in a repository needs a real shell.", "`roundtable doctor` says how to get the sandbox.");
  return new Checkout(repositoryOf(step), workspaces.of(scope), async (text) => {
    const result = await shell.run(scope, { text, agent: task.agent, seconds: GIT_SECONDS }, turn.signal);
    turn.signal.throwIfAborted();
    return result;
  });
}

function ownBranchOf({ turn }: Step): string {
  return `tasks/${turn.conversation.scope.workspace}`;
}

async function keepOnBranch(step: Step, commit: string): Promise<void> {
  const repository = repositoryOf(step);
  const branch = ownBranchOf(step);
  await repository.move(branch, await repository.tip(branch), commit);
}

async function tipOf(step: Step): Promise<string> {
  const { project } = step;
  const tip = await repositoryOf(step).tip(branchOf(project));
  if (tip) return tip;
  throw new Problem(`The branch ${branchOf(project)} is gone from the bot's data folder.`, "Restore a backup.");
}

function listOf(files: string[]): Enclosure {
  return { kind: "record", label: "files", text: abridge(files.join("\n"), 4000) };
}
