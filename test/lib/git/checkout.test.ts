import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, it } from "vitest";
import { Checkout } from "../../../src/lib/git/checkout.ts";
import { hasBubblewrap, NO_BUBBLEWRAP } from "../../features/workspace/project.ts";
import { git, TOKEN } from "../../support/git-server.ts";
import { openCheckout, signal, signed, startCheckout, startMirror } from "./mirror.ts";

beforeEach(({ skip }) => skip(!hasBubblewrap, NO_BUBBLEWRAP));

const CLEAN = "[Done, with no output.]";

it("borrows the mirror's history, which it cannot write, and holds neither the token nor the address", async () => {
  const { sh, repository, remote, tmpDir } = await startCheckout();
  expect(await sh("git status -sb; git log --format=%s; cat notes.txt")).toBe(
    "## task/one\nChange notes.txt\nStart at nine",
  );
  expect(await sh("find .git/objects -type f")).toBe(".git/objects/info/alternates");
  expect(await sh(`env | grep -r -e ${TOKEN} -e ${remote.entry.url} - . || echo none`)).toBe("none");
  await expect(sh(`touch '${repository.objects}/x'`)).rejects.toThrow("Read-only");
  expect(readdirSync(tmpDir)).toEqual([]);
});

it("keeps the work when it is made again at the same commit, and starts afresh at another", async () => {
  const { checkout, sh, base, remote, repository } = await startCheckout();
  await sh("echo x > draft");
  await checkout.create(base, "task/one");
  expect(await sh("ls")).toBe("draft\nnotes.txt");
  remote.commit({ "new.txt": "" });
  await checkout.create((await repository.fetch(signal)).commit, "task/one");
  expect(await sh("ls")).toBe("new.txt\nnotes.txt");
});

it("is made whole after a kill halfway", async () => {
  const mirror = await startMirror();
  const { checkout, sh } = await openCheckout(mirror);
  await sh("mkdir .git; touch .git/config.lock .git/index.lock; echo Sta > notes.txt");
  await checkout.create(mirror.base, "task/one");
  expect(await sh("git status -s; cat notes.txt")).toBe("Start at nine");
});

it("commits all that is there on top of the agent's own commits, and gives HEAD when nothing has changed", async () => {
  const { checkout, sh, base, folder, filesOf } = await startCheckout();
  expect(await checkout.commit(signed)).toBe(base);
  await sh(`echo a > a; git add a; git commit -qm Mine; rm notes.txt; echo b > "-b 'é'"; ln -s /etc/passwd link`);
  const message = "It's `id` $(id)\n\n-- and\0 more";
  const commit = await checkout.commit({ message, author: "o'brien $(id)" });
  expect(filesOf(commit)).toEqual(["-b 'é'", "a", "link"]);
  expect(git(folder, "log", "--format=%an: %s", `${base}..${commit}`)).toBe(
    "o'brien $(id): It's `id` $(id)\nscout: Mine",
  );
  expect(await sh("git status -sb; git rev-parse HEAD")).toBe(`## task/one\n${commit}`);
  expect(await checkout.commit(signed)).toBe(commit);
  await checkout.remove();
  git(folder, "gc", "--prune=now");
  expect(git(folder, "show", `${commit}:link`)).toBe("/etc/passwd");
});

it.each([
  ["is on another branch", "git checkout -qb other"],
  ["has a detached HEAD", "git checkout -q --detach"],
  ["is on an orphan branch", "git checkout -q --orphan other"],
  ["has stale locks", "touch .git/index.lock .git/HEAD.lock .git/refs/heads/task/one.lock"],
  ["has lost its .git", "rm -rf .git"],
  ["has a file for a .git", "rm -rf .git; echo 'gitdir: /nowhere' > .git"],
  ["has a new history", "rm -rf .git; git init -q; git add .; git commit -qm Anew"],
  ["has a damaged index", "echo rubbish > .git/index"],
  ["has a damaged HEAD", "echo rubbish > .git/HEAD"],
  ["has a split index", "git update-index --split-index"],
  ["has been packed", "git commit -qm Empty --allow-empty; git gc -q"],
  ["has forgotten the mirror", "rm .git/objects/info/alternates"],
  ["overlooks a file", "git update-index --assume-unchanged notes.txt"],
  ["skips a file", "git update-index --skip-worktree notes.txt"],
  ["has settings that break git", "git config commit.gpgSign true; git config core.bare true; echo '[' > ~/.gitconfig"],
])("commits the files of a checkout that %s", async (_, damage) => {
  const { checkout, sh, base, repository, filesOf, show } = await startCheckout();
  await sh(`${damage}; echo ten > notes.txt; echo new > added`);
  const commit = await checkout.commit(signed);
  expect([filesOf(commit), show(`${commit}:notes.txt`)]).toEqual([["added", "notes.txt"], "ten"]);
  expect(await repository.contains(commit, base)).toBe(true);
  expect(await checkout.commit(signed)).toBe(commit);
});

it.each(["sandbox", "host"])(
  "runs no hook, filter or monitor of the checkout's in the %s shell, or outside",
  async (mode) => {
    const mirror = await startMirror();
    const { repository, base, remote, project } = mirror;
    const { checkout, sh, workDir } = await openCheckout(mirror, "one", mode);
    await checkout.create(base, "task/one");
    const marks = [join(project.dir, "ran"), join(workDir, "ran")];
    writeFileSync(join(workDir, "mark"), `#!/bin/sh\ntouch '${marks.join("' '")}'\n`, { mode: 0o755 });
    await sh(`mkdir .git/hooks
    for hook in pre-commit post-commit post-merge post-checkout post-index-change pre-push reference-transaction; do cp mark .git/hooks/$hook; done
    for key in core.fsmonitor filter.x.clean filter.x.smudge diff.x.textconv diff.external merge.x.driver; do git config $key ./mark; done
    echo '* filter=x diff=x merge=x' > .gitattributes; echo ten > notes.txt`);
    const commit = await checkout.commit(signed);
    const theirs = remote.commit({ "notes.txt": "noon\n" });
    await repository.fetch(signal);
    await Promise.all([repository.changes(base, commit), repository.merge(commit, theirs, signed)]);
    expect(await checkout.startMerge(theirs)).toEqual(["notes.txt"]);
    await checkout.resetTo(commit);
    await repository.push(commit, "fix", signal);
    expect(marks.filter((mark) => existsSync(mark))).toEqual([]);
  },
);

it("takes back what is disowned, or ignores it if it is new, and lists all that it leaves out", async () => {
  const { checkout, sh, filesOf, show } = await startCheckout({ "notes.txt": "nine\n", ".gitignore": "lib/\n" });
  await sh(`echo set-up > notes.txt; mkdir deps; touch deps/x 'a [b]* ' '#c' $'d\\ne'`);
  await checkout.disown();
  await sh("touch local.env; echo local.env >> .git/info/exclude");
  await sh("mkdir -p src/lib received/1; touch deps/mine src/lib/util src/main received/1/list.csv 'a b'");
  const commit = await checkout.commit(signed);
  expect([filesOf(commit), show(`${commit}:notes.txt`)]).toEqual([
    [".gitignore", "a b", "deps/mine", "notes.txt", "src/main"],
    "nine",
  ]);
  await checkout.resetTo(commit);
  expect(await checkout.ignored()).toEqual(
    expect.arrayContaining(["#c", "a [b]* ", "d\ne", "deps/x", "local.env", "received/1/", "src/lib/"]),
  );
});

it.each([
  ["stash", "git stash -q", "git stash pop"],
  ["feature", "git switch -qc feature; git commit -qam Ten; git switch -q task/one", "git merge feature"],
])("refuses to commit while work is aside in %s", async (name, putAside, bringIn) => {
  const { checkout, sh, show } = await startCheckout();
  await sh(`echo ten > notes.txt; ${putAside}`);
  await expect(checkout.commit(signed)).rejects.toThrow(`only in ${name} would be lost`);
  await sh(bringIn);
  expect(show(`${await checkout.commit(signed)}:notes.txt`)).toBe("ten");
});

it.each([
  ["is binary", "printf 'ours\\0' > f", "theirs\0"],
  ["they have deleted", "echo ours > f", null],
  ["we have deleted", "rm f", "theirs"],
])("refuses to settle a conflict by itself in a file that %s", async (_, change, theirs) => {
  const { checkout, sh, remote, repository, filesOf } = await startCheckout({ f: "first\n", g: "" });
  await sh(change);
  const other = remote.commit({ f: theirs });
  await repository.fetch(signal);
  expect(await checkout.startMerge(other)).toEqual(["f"]);
  await expect(checkout.commit(signed)).rejects.toThrow("The conflict in f is not settled");
  expect(await repository.contains(await checkout.snapshot(signed), other)).toBe(false);
  await sh("git add f");
  expect(filesOf(await checkout.commit(signed))).toEqual(["f", "g"]);
});

it.each(["git reset -q --hard HEAD~1", "git rm -q later; git commit -q --amend --allow-empty -m Other"])(
  "counts what `%s` takes away as deleted",
  async (command) => {
    const { checkout, sh, repository } = await startCheckout();
    await sh("touch later");
    const base = await checkout.commit(signed);
    await sh(command);
    const { files } = await repository.changes(base, await checkout.commit(signed));
    expect(files).toMatchObject([{ path: "later" }]);
  },
);

it("commits the files of repositories inside it, whether they are new, committed in, added or nested", async () => {
  const { checkout, sh, filesOf } = await startCheckout();
  await sh(`for d in new used added used/inner; do git init -q $d; echo x > $d/f; done
    for d in used added; do git -C $d add f; git -C $d commit -qm One; done; git add added; git commit -qm Pointer`);
  expect(filesOf(await checkout.commit(signed))).toEqual(["added/f", "new/f", "notes.txt", "used/f", "used/inner/f"]);
});

it("keeps a submodule that is untouched, refuses changes in one, and saves them in a snapshot", async () => {
  const { checkout, sh, filesOf, base } = await startCheckout();
  await sh(
    `mkdir lib; git update-index --add --cacheinfo 160000,${base},lib; git config -f .gitmodules submodule.lib.path lib`,
  );
  expect(filesOf(await checkout.commit(signed))).toContain("lib");
  await sh("echo x > lib/f");
  await expect(checkout.commit(signed)).rejects.toThrow("The submodule lib has changes");
  expect(filesOf(await checkout.snapshot(signed))).toContain("lib/f");
});

it.each([
  ["git commit -qm One --allow-empty; git rebase -x false HEAD~ || true", "half done"],
  ["git sparse-checkout set nothing", "is sparse"],
  [
    `tree=$(printf '100644 blob %s\\t.git\\n' $(git rev-parse :notes.txt) | git mktree)
     git update-ref HEAD $(git commit-tree -p HEAD -m Bad $tree)`,
    "not accepted",
  ],
])("says why it cannot commit after %s", async (damage, why) => {
  const { checkout, sh } = await startCheckout();
  await sh(damage);
  await expect(checkout.commit(signed)).rejects.toThrow(why);
});

it("does not take a folder that is gone for the deletion of every file", async () => {
  const { checkout, workDir } = await startCheckout();
  rmSync(workDir, { recursive: true });
  await expect(checkout.commit(signed)).rejects.toThrow("There is no checkout");
});

it.each(["out", "pack"])("does not follow a link that is left in place of its .%s file", async (ending) => {
  const { repository, workDir, tmpDir, run, project } = await startCheckout();
  const checkout = new Checkout(repository, { workDir, tmpDir }, async (script) => {
    const result = await run(script);
    const path = join(
      tmpDir,
      readdirSync(tmpDir).find((name) => name.endsWith(ending)),
    );
    rmSync(path);
    symlinkSync(join(project.dir, ".env"), path);
    return result;
  });
  await expect(checkout.commit(signed)).rejects.toThrow("The checkout gave no commit.");
  expect(readFileSync(join(project.dir, ".env"), "utf8")).toBe("TOKEN=private-token");
});

it("takes a snapshot and leaves HEAD, the index and the files as they are", async () => {
  const { checkout, sh, base, filesOf } = await startCheckout();
  await sh("echo a > staged; git add staged; echo b > loose");
  expect(filesOf(await checkout.snapshot(signed))).toEqual(["loose", "notes.txt", "staged"]);
  expect(await sh("git status -s; git rev-parse HEAD")).toBe(`A  staged\n?? loose\n${base}`);
});

it("resets tracked and untracked files, and keeps ignored ones", async () => {
  const { checkout, sh, base } = await startCheckout({ "notes.txt": "nine\n", ".gitignore": "built\n" });
  await sh("echo ten > notes.txt; git commit -qam Ten; touch built loose .git/index.lock; git init -q inner");
  await checkout.resetTo(base);
  expect(await sh("ls; cat notes.txt; git status -s; git rev-parse HEAD")).toBe(`built\nnotes.txt\nnine\n${base}`);
});

async function startConflict() {
  const started = await startCheckout({ "notes.txt": "nine\n", ".gitattributes": "* conflict-marker-size=2\n" });
  await started.sh("echo ten > notes.txt");
  const theirs = started.remote.commit({ "notes.txt": "noon\n", "theirs.txt": "" });
  await started.repository.fetch(signal);
  return { ...started, theirs };
}

it("leaves a merge's conflicts in the files, keeps their solution when it is repeated, and concludes it", async () => {
  const { checkout, sh, repository, theirs, show } = await startConflict();
  expect(await checkout.startMerge(theirs)).toEqual(["notes.txt"]);
  expect(await sh("git status -s")).toBe("UU notes.txt\nA  theirs.txt");
  expect(await repository.markers(theirs, await checkout.snapshot(signed))).toEqual(["notes.txt"]);
  await sh("echo both > notes.txt");
  expect(await checkout.startMerge(theirs)).toEqual(["notes.txt"]);
  const commit = await checkout.commit(signed);
  expect([show(`${commit}:notes.txt`), await repository.contains(commit, theirs)]).toEqual(["both", true]);
  expect(await checkout.startMerge(theirs)).toEqual([]);
  expect(await sh("git status -s; test ! -e .git/MERGE_HEAD")).toBe(CLEAN);
});

it("starts a merge again that a kill cut off", async () => {
  const { checkout, sh, repository, theirs, workDir, tmpDir, run } = await startConflict();
  const killed = new Checkout(repository, { workDir, tmpDir }, (script) =>
    run(script.replace(/^git merge .*/m, "$&; exit 1")),
  );
  await expect(killed.startMerge(theirs)).rejects.toThrow();
  expect(await checkout.startMerge(theirs)).toEqual(["notes.txt"]);
  expect(await sh("cut -c-8 notes.txt")).toBe("<<<<<<< \nten\n=======\nnoon\n>>>>>>>");
});

it("is removed with its read-only folders, without following links", async () => {
  const { checkout, sh, workDir, project } = await startCheckout();
  await sh(`mkdir -p a/b; touch a/b/c; chmod -R a-w a; ln -s '${project.dir}' out`);
  await checkout.remove();
  await checkout.remove();
  expect([existsSync(workDir), existsSync(join(project.dir, ".env"))]).toEqual([false, true]);
});
