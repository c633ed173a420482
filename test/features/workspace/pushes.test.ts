import { execFileSync, spawnSync } from "node:child_process";
import { afterAll, expect, it } from "vitest";
import { readCommand } from "../../../src/features/workspace/danger.ts";
import { pushesIn } from "../../../src/features/workspace/pushes.ts";
import { createProject } from "./project.ts";

const { workDir: cwd } = createProject(afterAll);
const env = { PATH: process.env.PATH, HOME: cwd };

// The remote has Start on main, and Fix on a branch that has since been merged here. Draft is on no remote.
const SET_UP = `git config --global user.name Test; git config --global user.email test@example.com
commit() { git commit -q --allow-empty -m "$1"; }
git init -qb main; commit Outer; git remote add origin https://outer.example/a
git init -q --bare remote; git init -qb main app; cd app; git remote add origin ../remote
commit Start; git push -qu origin main; git switch -qc fix; commit Fix; git push -qu origin fix
git switch -qc draft; commit Draft; git tag v1; git branch old main; git switch -q main; git merge -q fix
git remote set-url origin https://git.example/app; git remote add copy https://copy.example/app`;
execFileSync("bash", ["-ec", SET_UP], { cwd, env });

async function shown(command) {
  const pushes = await pushesIn(readCommand(command, "sandbox").programs, async (script) => {
    const { status, stdout } = spawnSync("bash", ["-c", script], { cwd, env, encoding: "utf8" });
    return status === 0 ? stdout.trimEnd() : undefined;
  });
  return pushes.map(({ host, summary }) => `${host} ${summary.replace(/\n[\da-f]{7} /g, " ")}`).join(" | ");
}

const FIX = "git.example Commits for git.example/app: Fix";
const DRAFT = "git.example Commits for git.example/app: Draft";
const OUTER = "outer.example Commits for outer.example/a: Outer";
const NONE = "git.example No new commits for git.example/app.";
const UNKNOWN = "Its commits could not be listed beforehand.";

it.each([
  ["git -C app push", FIX],
  ["git -C app push origin HEAD", FIX],
  ["git -C app push origin fix:refs/heads/main", FIX],
  ["git -C app push origin fix", NONE],
  ["git -C app push origin :fix", NONE],
  ["git -C app push -u origin draft", DRAFT],
  ["git -C app push --tags", DRAFT],
  ["git -C app push origin v1 draft", DRAFT],
  ["git -C app push --all", `${DRAFT} Fix`],
  ["git -C app push copy main", "copy.example Commits for copy.example/app: Fix Start"],
  ["git -C app push -f origin old:fix", `${NONE}\nIt removes 1 commit there.`],
  ["(cd app && git status); git push origin main", OUTER],
  ["x=$(cd app && pwd); bash -c 'cd app'; git push origin main", OUTER],
  ["(cd app && git push); git push origin main", `${FIX} | ${OUTER}`],
  ["pushd app; git push; popd; git push origin main", `${FIX} | ${OUTER}`],
  ["cd app; cd -; git push origin main", OUTER],
  ['cd app; git push origin "$(git branch --show-current)"', `git.example ${UNKNOWN}`],
  ["cd app; git branch new; git push origin new", `git.example ${UNKNOWN}`],
  [
    "cd app; git remote add new https://new.example/b && git push new old",
    "new.example Commits for new.example/b: Start",
  ],
  ["git -C app push --force origin old:fix old:main", `${NONE}\nIt removes 1 commit there.`],
  ["cd app; cd ~; git push origin main", OUTER],
  ['cd "$dir"; git push', `undefined ${UNKNOWN}`],
])("the card of `%s` says where it goes and what arrives there", async (command, expected) => {
  expect(await shown(command)).toBe(expected);
});
