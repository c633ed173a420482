import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, rmdir } from "node:fs/promises";
import { basename, join, relative } from "node:path";
import { realLocation } from "../paths.ts";
import { Problem } from "../problem.ts";
import { CREATE, DISOWN, EMPTY, LIST_IGNORED, MERGE, RESET, RESUME_MERGE, SAVE } from "./checkout-scripts.ts";
import { type Folders, type Run, runConfined, type Script } from "./confined.ts";
import { branchRef, commitId, identityOf, messageOf, type Signed } from "./names.ts";
import type { Repository } from "./repository.ts";

const BEFORE_A_MERGE: Signed = { message: "Save the work before a merge", author: "roundtable" };

/**
 * A folder of files that borrows the mirror's history. Anyone may have written anything in it, so all is done through
 * `run`. Each step is safe to repeat after a kill. A repository's checkouts need folders with different names.
 */
export class Checkout {
  readonly #repository: Repository;
  readonly #folders: Folders;
  readonly #run: Run;
  /** The mirror's note of the commit that the files were last known to match. It outlasts a deleted .git. */
  readonly #baseRef: string;

  constructor(repository: Repository, folders: Folders, run: Run) {
    this.#repository = repository;
    this.#folders = folders;
    this.#run = run;
    this.#baseRef = `refs/checkouts/${createHash("sha1").update(basename(folders.workDir)).digest("hex")}`;
  }

  /** One that was made at this commit is left as it is, with its changes. Anything else in the folder is replaced. */
  async create(commit: string, branch: string): Promise<void> {
    branchRef(branch);
    const { mirror } = this.#repository;
    if (existsSync(join(this.#folders.workDir, ".git")) && (await mirror.read(this.#baseRef)) === commit) return;
    await mirror.text(["update-ref", "-d", this.#baseRef]);
    await mkdir(this.#folders.workDir, { recursive: true });
    await this.#script({ text: CREATE, variables: { branch } }, commitId(commit));
    await mirror.text(["update-ref", this.#baseRef, commit]);
  }

  /** What has been written since the last commit or reset is never to be committed. New files stay, as ignored ones. */
  async disown(): Promise<void> {
    await this.#script({ text: DISOWN });
  }

  async ignored(): Promise<string[]> {
    return pathsIn(await this.#script({ text: LIST_IGNORED }));
  }

  /** Commits all that is there, on top of HEAD, and gives a commit that the mirror has. With no change, that is HEAD. */
  async commit(signed: Signed): Promise<string> {
    const commit = await this.#save(signed, "strict");
    await this.#reset(commit, "mixed");
    return commit;
  }

  /** The same, but the checkout stays as it is, and nothing but a sparse one is refused. */
  snapshot(signed: Signed): Promise<string> {
    return this.#save(signed, "");
  }

  /** Ignored files stay. */
  resetTo(commit: string): Promise<void> {
    return this.#reset(commit, "hard");
  }

  /** Commits what is there, then merges up to the commit, which `commit` makes. Gives the files with conflicts. */
  async startMerge(commit: string): Promise<string[]> {
    const variables = { commit: commitId(commit), ...identityOf(BEFORE_A_MERGE.author) };
    const [begun, ...conflicts] = pathsIn(await this.#script({ text: RESUME_MERGE, variables }));
    if (begun) return conflicts;
    await this.commit(BEFORE_A_MERGE);
    return pathsIn(await this.#script({ text: MERGE, variables }));
  }

  /** Deletes `workDir`. Its commits stay in the mirror. */
  async remove(): Promise<void> {
    const { workDir } = this.#folders;
    await this.#repository.mirror.text(["update-ref", "-d", this.#baseRef]);
    if (!existsSync(workDir)) return;
    await this.#script({ text: EMPTY }, "none");
    await rmdir(workDir);
  }

  #save(signed: Signed, strict: string): Promise<string> {
    const variables = { strict, ...identityOf(signed.author) };
    return this.#script({ text: SAVE, variables, input: messageOf(signed), sends: true });
  }

  async #reset(commit: string, how: "mixed" | "hard"): Promise<void> {
    await this.#script({ text: RESET, variables: { commit: commitId(commit), how } });
    await this.#repository.mirror.text(["update-ref", this.#baseRef, commit]);
  }

  async #script(script: Script, known?: string): Promise<string> {
    const repository = this.#repository;
    const { workDir, tmpDir } = this.#folders;
    const base = known ?? (await repository.mirror.read(this.#baseRef));
    // An empty folder in its place would be committed as the deletion of every file.
    if (!base || !existsSync(workDir))
      throw new Problem(`There is no checkout in ${workDir}.`, "Start the work again.");
    // Relative, so that it still holds when both have been restored into another folder.
    const objects = relative(join(await realLocation(workDir), ".git/objects"), await realLocation(repository.objects));
    const variables = { ...script.variables, base, objects };
    return runConfined({ repository, tmpDir, run: this.#run }, { ...script, variables });
  }
}

function pathsIn(list: string): string[] {
  return [...new Set(list.split("\0").filter(Boolean))];
}
