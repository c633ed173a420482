// The steps that make, commit and save a task's checkout. Each can be repeated after a kill, and none deletes work.

import { readdir } from "node:fs/promises";
import { basename } from "node:path";
import type { Core } from "../../core/core.ts";
import type { Enclosure } from "../../core/inbox/input.ts";
import type { Scope } from "../../core/scope/scope.ts";
import { RECEIVED } from "../../core/scope/workspaces.ts";
import { Checkout } from "../../lib/git/checkout.ts";
import { GIT_SECONDS } from "../../lib/git/confined.ts";
import { explain, Problem } from "../../lib/problem.ts";
import { code, plain } from "../../lib/text/fence.ts";
import { abridge, cut, cutMiddle, small } from "../../lib/text/words.ts";
import { catchUp, repositoryOf, tipOf } from "./branch.ts";
import { sayInPost } from "./posts.ts";
import type { Step } from "./step.ts";

const DIFF_READ = 30_000;
const MARKERS = "Conflict markers are left in these files. Any that is meant as text must be indented.";

/** Makes the task's checkout from the project's branch as it is now, or else from what was saved of a lost one. */
export async function prepare(step: Step): Promise<void> {
  if (step.task.isPrepared && !(await isLost(step.board.core, step.turn.conversation.scope))) {
    await clean(step);
    return void (await step.commit((_, task) => Object.assign(task, { state: "working", isDirty: false })));
  }
  if (!step.project.code?.isCurrent && !(await catchUp(step))) return;
  const saved = await repositoryOf(step).tip(ownBranchOf(step));
  await (await checkoutOf(step)).create(saved ?? (await tipOf(step)), ownBranchOf(step));
  const failure = await setUp(step);
  if (failure && !saved && !step.project.code?.tip) {
    // The mend may be a commit on the remote.
    await step.commit(({ code }) => Object.assign(code ?? {}, { isCurrent: false }));
    throw new Problem(
      `The repository's setup failed: ${cutMiddle(failure.text, 600)}`,
      "Mend that, and resume the task. A host that it needs goes in sandbox.domains.",
    );
  }
  await step.commit((_, task) => {
    Object.assign(task, { state: "working", isPrepared: true, isDirty: false });
    // Merged work may have broken it, and only a task can mend that.
    if (failure) task.feedback = { text: "The repository's setup failed in your checkout.", enclosures: [failure] };
  });
}

async function clean(step: Step): Promise<void> {
  const { isDirty, commit } = step.task;
  if (isDirty && commit) await (await checkoutOf(step)).resetTo(commit);
}

/** Runs the repository's setup, and gives its output if it fails. What it writes is not the agent's work. */
export async function setUp(step: Step): Promise<Enclosure | undefined> {
  const command = step.board.core.config.repositories[step.project.code?.repository ?? ""]?.setup;
  if (!command) return undefined;
  const { text, failed } = await step.run(command);
  await (await checkoutOf(step)).disown();
  return failed ? { kind: "output", label: "the setup", text: abridge(text, 6000) } : undefined;
}

/** Someone has deleted its folder. A shell would make an empty one, which would be committed as the deletion of all. */
export async function isLost({ workspaces }: Core<"workspace">, scope: Scope): Promise<boolean> {
  // Any other error must not pass for a loss, since the checkout would then be reset.
  const entries = await readdir(workspaces.of(scope).workDir).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ENOENT") throw error;
    return [];
  });
  return entries.every((name) => name === RECEIVED);
}

export interface Submission {
  files: string[];
  record: Enclosure[];
}

/** Commits what is in the checkout, which then matches `task.commit`. Gives nothing if that has sent the task back. */
export async function commitWork(step: Step): Promise<Submission | undefined> {
  const repository = repositoryOf(step);
  // After a kill, what a check has written since must not be taken for the agent's.
  if (step.task.commit) await (await checkoutOf(step)).resetTo(step.task.commit);
  const commit = step.task.commit ?? (await commitAfresh(step));
  if (!commit) return undefined;
  const tip = await tipOf(step);
  const marked = await repository.markers(tip, commit);
  if (marked.length > 0) return step.sendBack(MARKERS, [listOf(marked)]);
  const failure = step.task.needsSetup && (await setUp(step));
  if (failure) return step.sendBack("The repository's setup failed.", [failure]);
  const { files, diff } = await repository.changes(tip, commit);
  const label = `the diff of ${commit.slice(0, 12)}; all of it is in git diff ${tip.slice(0, 12)}...HEAD`;
  const record: Enclosure[] = [
    { kind: "record", label, text: abridge(diff.toString(), DIFF_READ) || "Nothing has changed." },
  ];
  const ignored = byName(await (await checkoutOf(step)).ignored());
  if (ignored.length > 0) record.push(listOf(ignored, "in the checkout, but ignored by git and so not in the commit"));
  return { files: files.map(({ path }) => path), record };
}

async function commitAfresh(step: Step): Promise<string | undefined> {
  const { core } = step.board;
  const checkout = await checkoutOf(step);
  const commit = await checkout.commit(step.signed).catch((error: unknown) => {
    if (!(error instanceof Problem)) throw error;
    return step.sendBack("The bot could not commit the work.", [
      { kind: "output", label: "git", text: explain(error) },
    ]);
  });
  if (!commit) return undefined;
  await keepOnBranch(step, commit);
  const ignored = byName(await checkout.ignored());
  const isCurrent = await step.commit(async (_, task) => {
    task.commit = commit;
    const text = small(`Ignored by git, and so left out: ${plain(cut(ignored.join(", "), 1500))}`);
    if (ignored.length > 0) await sayInPost(core, task, { text });
  });
  step.task.commit = commit;
  return isCurrent ? commit : undefined;
}

/** Puts what a blocked or cancelled task has changed on its branch, and leaves its checkout as it is. */
export async function save(step: Step): Promise<void> {
  const { message, author } = step.signed;
  await clean(step);
  const commit = await (await checkoutOf(step)).snapshot({ message: `Unfinished: ${message}`, author });
  const isNew = !(await repositoryOf(step).contains(await tipOf(step), commit));
  if (isNew) await keepOnBranch(step, commit);
  await step.commit(async (project, task) => {
    Object.assign(task, { isUnsaved: false, isDirty: false });
    const mirror = `repositories/${project.code?.repository}.git`;
    const text = `Its changes are kept on the branch ${code(ownBranchOf(step))}, in ${code(mirror)} of the bot's data folder.`;
    if (isNew) await sayInPost(step.board.core, task, { text: small(text) });
  });
}

export async function checkoutOf(step: Step): Promise<Checkout> {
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

export async function keepOnBranch(step: Step, commit: string): Promise<void> {
  const repository = repositoryOf(step);
  const branch = ownBranchOf(step);
  await repository.move(branch, await repository.tip(branch), commit);
}

/** Paths that end alike become one, so that caches in every folder do not hide what matters. */
function byName(paths: string[]): string[] {
  const groups = Map.groupBy(paths, (path) => basename(path)).values();
  return [...groups].map(([first = "", ...rest]) =>
    rest.length > 0 ? `${first} and ${rest.length} of that name` : first,
  );
}

export function listOf(files: string[], label = "files"): Enclosure {
  return { kind: "record", label, text: abridge(files.join("\n"), 4000) };
}
