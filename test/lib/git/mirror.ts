import { realpathSync } from "node:fs";
import { join } from "node:path";
import { Checkout } from "../../../src/lib/git/checkout.ts";
import { Repository } from "../../../src/lib/git/repository.ts";
import { createProject, startShell } from "../../features/workspace/project.ts";
import { git, startRemote } from "../../support/git-server.ts";

export const signal = new AbortController().signal;
export const signed = { message: "Do the task", author: "scout" };

/** A remote, and a mirror that has fetched it. */
export async function startMirror(files?) {
  const [project, remote] = [createProject(), await startRemote(files)];
  const folder = join(project.dir, "data/repositories/app.git");
  const repository = new Repository(remote.entry, folder);
  const { commit: base } = await repository.fetch(signal);
  const filesOf = (commit) => git(folder, "ls-tree", "-r", "-z", "--name-only", commit).split("\0").filter(Boolean);
  return { project, remote, folder, repository, base, filesOf, show: (what) => git(folder, "show", what) };
}

/** A checkout in a sandbox of its own. `sh` runs an agent's command there, which has to succeed. */
export async function openCheckout({ project, repository }, name = "one", mode = "sandbox") {
  const folders = {
    workDir: join(project.dir, "data/workspaces", name),
    tmpDir: join(project.dir, "data/scopes", name, "tmp"),
  };
  const { result } = await startShell(
    mode,
    { ...folders, readable: [realpathSync(repository.objects)], seconds: 300, isCheckout: true },
    project,
  );
  async function sh(command) {
    const { text, failed } = await result(`set -e; ${command}`);
    if (failed) throw new Error(text);
    return text;
  }
  return { ...folders, checkout: new Checkout(repository, folders, result), run: result, sh };
}

export async function startCheckout(files?) {
  const mirror = await startMirror(files);
  const opened = await openCheckout(mirror);
  await opened.checkout.create(mirror.base, "task/one");
  return { ...mirror, ...opened };
}
