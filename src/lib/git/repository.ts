import { join } from "node:path";
import type { Readable } from "node:stream";
import { Problem } from "../problem.ts";
import { cutMiddle } from "../text/words.ts";
import type { Remote } from "./address.ts";
import { type Changes, changesIn, markersIn } from "./changes.ts";
import { GitHub, type PullRequest } from "./github.ts";
import { Mirror } from "./mirror.ts";
import { branchRef, commitId, identityOf, messageOf, type Signed } from "./names.ts";
import { Origin } from "./origin.ts";

const FETCHED = "refs/remotes/origin";
const KEPT = "refs/kept";
const MAX_PACK_MB = 500;

/** The bot's own copy of a repository, and its only way to the remote. Commits are given by their whole ids. */
export class Repository {
  readonly mirror: Mirror;
  /** The one folder that a checkout's sandbox must be able to read. */
  readonly objects: string;
  readonly #origin: Origin;
  readonly #github: GitHub | undefined;

  constructor(remote: Remote, folder: string) {
    this.mirror = new Mirror(folder);
    this.objects = join(folder, "objects");
    this.#origin = new Origin(remote, this.mirror);
    this.#github = GitHub.of(this.#origin, remote.apiUrl);
  }

  /** Fetches every branch, and gives the one that work starts from. */
  async fetch(signal: AbortSignal): Promise<{ branch: string; commit: string }> {
    const { base: branch } = await this.#origin.branches(signal);
    const command = ["fetch", "--prune", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
    await this.#origin.run(command, [`+refs/heads/*:${FETCHED}/*`], "Could not fetch", signal);
    const commit = await this.remoteTip(branch);
    if (commit) return { branch, commit };
    throw new Problem(
      `${this.#origin.address.url} did not give its branch ${branch}.`,
      "If it is a shallow clone, run git fetch --unshallow in it.",
    );
  }

  /** Of one of the mirror's own branches, which no fetch changes. */
  async tip(branch: string): Promise<string | undefined> {
    return this.mirror.read(branchRef(branch));
  }

  /** False if the branch is not at `from`. Undefined stands for a branch that does not exist. */
  async move(branch: string, from: string | undefined, to: string): Promise<boolean> {
    const result = await this.mirror.run(["update-ref", branchRef(branch), commitId(to), from ? commitId(from) : ""]);
    if (result.code === 0) return true;
    if (/but expected|reference already exists|unable to resolve reference/.test(result.complaint)) return false;
    throw this.mirror.failure(result);
  }

  async contains(commit: string, ancestor: string): Promise<boolean> {
    return (await this.mirror.find(["merge-base", "--is-ancestor", commitId(ancestor), commitId(commit)])) === "";
  }

  /** As of the last fetch, like the next. */
  async remoteTip(branch: string): Promise<string | undefined> {
    return this.mirror.read(branchRef(branch, FETCHED));
  }

  remoteTips(): Promise<Map<string, string>> {
    return this.mirror.refs(`${FETCHED}/`);
  }

  /** Moves no branch. Where one commit contains the other, it gives that one and makes none. */
  async merge(ours: string, theirs: string, signed: Signed): Promise<{ commit: string } | { conflicts: string[] }> {
    if (await this.contains(ours, theirs)) return { commit: ours };
    if (await this.contains(theirs, ours)) return { commit: theirs };
    const result = await this.mirror.run(["merge-tree", "--write-tree", "--name-only", "-z", ours, theirs]);
    const [files = "", notes = ""] = result.output.toString().split(/\0\0(.*)/s);
    const [tree, ...conflicts] = files.split("\0").filter(Boolean);
    if (!tree) throw this.mirror.failure(result);
    // A conflict between renamed folders lists no file, and is named only in the notes.
    if (result.code !== 0) return { conflicts: conflicts.length > 0 ? conflicts : notes.split("\0").slice(1, 2) };
    return { commit: await this.#commit(tree, [ours, theirs], signed) };
  }

  /** One commit on top of `parent` with the files of `commit`, or `parent` if those are its own. */
  async squash(commit: string, parent: string, signed: Signed): Promise<string> {
    const treeOf = (id: string): Promise<string> => this.mirror.text(["rev-parse", `${commitId(id)}^{tree}`]);
    const tree = await treeOf(commit);
    return tree === (await treeOf(parent)) ? parent : this.#commit(tree, [parent], signed);
  }

  /** The files to which `to` has added conflict markers since it parted from `from`. */
  markers(from: string, to: string): Promise<string[]> {
    return markersIn(this.mirror, from, to);
  }

  /** What `to` has done since it parted from `from`. */
  changes(from: string, to: string): Promise<Changes> {
    return changesIn(this.mirror, from, to);
  }

  /** Takes in a commit from a pack that anyone may have written. */
  async receive(commit: string, pack: Readable): Promise<void> {
    const index = ["index-pack", "--stdin", "--strict", `--max-input-size=${MAX_PACK_MB * 1e6}`];
    let result = await this.mirror.run(index, { input: pack });
    const whole = ["rev-list", "--objects", "--quiet", `${commitId(commit)}^{commit}`, "--not", "--all"];
    if (result.code === 0) result = await this.mirror.run(whole);
    if (result.code === 0 && (await this.mirror.read(commit)) === commit) return this.#keep(commit);
    throw new Problem(
      `The commit was not accepted: ${cutMiddle(result.complaint.trim(), 600)}`,
      `Take what is damaged, or what brings it over ${MAX_PACK_MB} MB, out of the files and out of your commits.`,
    );
  }

  /** The one received commit whose id starts so. Since all are kept, this never comes to mean another. */
  async received(start: string): Promise<string | undefined> {
    const found = [...(await this.mirror.refs(`${KEPT}/`)).keys()].filter((commit) => commit.startsWith(start));
    return found.length === 1 ? found[0] : undefined;
  }

  /** Throws unless the bot may write that branch. */
  async assertPushable(branch: string, signal: AbortSignal): Promise<void> {
    branchRef(branch);
    const { base, byDefault } = await this.#origin.branches(signal);
    // Some servers' disks do not tell upper case from lower.
    const closed = [base, ...(byDefault ? [byDefault] : ["main", "master"])].map((name) => name.toLowerCase());
    if (!closed.includes(branch.toLowerCase())) return;
    throw new Problem(`${branch} is the repository's main line, which is never pushed to.`, "Use another branch.");
  }

  /** Succeeds also if the branch has the commit already. */
  async push(commit: string, branch: string, signal: AbortSignal): Promise<void> {
    await this.assertPushable(branch, signal);
    const command = ["push", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"];
    const refs = [`${commitId(commit)}:${branchRef(branch)}`];
    try {
      await this.#origin.run(command, refs, `Could not push ${branch} to`, signal);
    } catch (error) {
      // It may have arrived before a crash, and been built on since.
      const tip = await this.fetch(signal).then(
        () => this.remoteTip(branch),
        () => undefined,
      );
      if (!tip || !(await this.contains(tip, commit))) throw error;
    }
  }

  /** Opens the branch's pull request, or updates its open one, and gives the link. Undefined away from GitHub. */
  async pullRequest(request: PullRequest, signal: AbortSignal): Promise<string | undefined> {
    branchRef(request.branch);
    return this.#github?.propose(request, signal);
  }

  /** Tries reading, pushing and pull requests, and changes nothing. */
  async probe(signal: AbortSignal): Promise<{ branch: string; hasPullRequests: boolean }> {
    const { base: branch } = await this.#origin.branches(signal);
    // A server asks for the right to write before it hears what is to be written.
    const nothing = ["refs/nothing/*:refs/nothing/*"];
    await this.#origin.run(["push", "--dry-run"], nothing, "Could read, but not push to,", signal, 1);
    await this.#github?.find(branch, signal);
    return { branch, hasPullRequests: this.#github !== undefined };
  }

  async #commit(tree: string, parents: string[], signed: Signed): Promise<string> {
    const commit = await this.mirror.text(["commit-tree", tree, ...parents.flatMap((parent) => ["-p", parent])], {
      input: messageOf(signed),
      env: identityOf(signed.author),
    });
    await this.#keep(commit);
    return commit;
  }

  async #keep(commit: string): Promise<void> {
    await this.mirror.text(["update-ref", `${KEPT}/${commit}`, commit]);
  }
}
