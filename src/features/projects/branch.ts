// A project's branch in the mirror, and how it keeps up with the remote.
import { repositoryNamed } from "../../core/repositories.ts";
import type { Repository } from "../../lib/git/repository.ts";
import { Problem } from "../../lib/problem.ts";
import { code } from "../../lib/text/fence.ts";
import { cutMiddle, small } from "../../lib/text/words.ts";
import type { Board } from "./board.ts";
import { branchOf, type Project } from "./model.ts";
import { sayInPost } from "./posts.ts";
import type { Step } from "./step.ts";

export interface InProject {
  board: Board;
  project: Project;
}

export function repositoryOf({ board, project }: InProject): Repository {
  return repositoryNamed(board.core, project.code?.repository);
}

export async function tipOf(at: InProject): Promise<string> {
  const tip = await repositoryOf(at).tip(branchOf(at.project));
  if (tip) return tip;
  throw new Problem(`The branch ${branchOf(at.project)} is gone from the bot's data folder.`, "Restore a backup.");
}

/** For a project that begins, or goes on after its end. Gives whether the step may go on. */
export async function catchUp(step: Step): Promise<boolean> {
  const repository = repositoryOf(step);
  const base = await repository.fetch(step.turn.signal);
  const free = step.project.code?.branch ?? (await freeBranch(repository, branchOf(step.project)));
  // Of tasks that start together, the first to get here decides.
  const mayGoOn = await step.commit(({ code: work }) => {
    if (work) step.project.code = Object.assign(work, { branch: work.branch ?? free });
  });
  if (!mayGoOn) return false;
  if (!step.project.code?.tip) await repository.move(branchOf(step.project), undefined, base.commit);
  await bringInPushed(step);
  const conflicts = await mergeRemote(step, base.branch);
  return step.commit(async ({ code: work }, task) => {
    if (work) work.isCurrent = true;
    const text = small(`${code(base.branch)} conflicts with the project's branch, and was not brought in.`);
    if (conflicts) await sayInPost(step.board.core, task, { text });
  });
}

/** People may have added to the branch on the remote, and no push could go past that. Call it after a fetch. */
export async function bringInPushed(at: InProject): Promise<void> {
  const conflicts = await mergeRemote(at, branchOf(at.project));
  if (!conflicts) return;
  throw new Problem(
    `What was pushed to ${branchOf(at.project)} conflicts with work that is not pushed yet, in ${cutMiddle(conflicts.join(", "), 400)}.`,
    "Revert it there first.",
  );
}

/** Gives the files that conflict, if any do. */
async function mergeRemote(at: InProject, remote: string): Promise<string[] | undefined> {
  const repository = repositoryOf(at);
  const [ours, theirs] = [await tipOf(at), await repository.remoteTip(remote)];
  if (!theirs) return undefined;
  const merged = await repository.merge(ours, theirs, { message: `Merge origin/${remote}`, author: at.project.agent });
  if ("conflicts" in merged) return merged.conflicts;
  return (await repository.move(branchOf(at.project), ours, merged.commit)) ? undefined : mergeRemote(at, remote);
}

/** Another bot, or an earlier data folder, may have used the name. */
async function freeBranch(repository: Repository, wanted: string): Promise<string> {
  for (let number = 1; ; number++) {
    const name = number > 1 ? `${wanted}-${number}` : wanted;
    if (!(await repository.remoteTip(name)) && !(await repository.tip(name))) return name;
  }
}
