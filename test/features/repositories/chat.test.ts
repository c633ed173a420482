import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, type TestContext, test } from "vitest";
import repositories from "../../../src/features/repositories/feature.ts";
import { git, startRemote, TOKEN } from "../../support/git-server.ts";
import { bash, discreet, heardAfter, raise, resultOf, tell } from "../../support/holds.ts";
import { startStage } from "../../support/stage.ts";
import { inWorkspace, put } from "../../support/workspace.ts";
import { hasBubblewrap, NO_BUBBLEWRAP } from "../workspace/project.ts";

const checkout = (more = {}) => ({ name: "repository_checkout", args: { repository: "app", ...more } });
const push = (commit, more = {}) => ({
  name: "repository_push",
  args: { repository: "app", commit, branch: "fix", ...more },
});

async function start(context: TestContext, config = {}) {
  context.skip(!hasBubblewrap, NO_BUBBLEWRAP);
  const remote = await startRemote();
  const app = { ...remote.entry, check: "make test" };
  const stage = await startStage(context, {
    agent: discreet,
    config: { shell: "sandbox", repositories: { app }, ...config },
  });
  const sh = (command) => resultOf(stage, bash(`cd app && ${command}`));
  const commit = (text) =>
    sh(`echo ${text} > notes.txt && git commit -qam 'Say ${text}' && git rev-parse --short HEAD`);
  const approve = async (card) => (await heardAfter(stage, () => stage.discord.owner.press(card, "Approve"))).text;
  return { remote, stage, sh, commit, approve, use: (call) => resultOf(stage, call) };
}

test("an agent gets a checkout, and one card pushes the commit that it showed and gives the pull request", async (context) => {
  const { remote, stage, sh, commit, approve, use } = await start(context);
  expect(await use(checkout())).toMatch(/Checked out main in app\/.*make test/s);
  expect(await sh(`git fsck && git status -sb && env | grep -rl -e ghp_ -e 127.0.0.1:.*acme - . /tmp; true`)).toBe(
    "## main",
  );
  const id = await commit("ten");
  const card = await raise(stage, [push(id, { title: "Start later", body: "As agreed." })]);
  expect(card.content).toMatch(/1 commit and 1 changed file to a new branch fix.*Say ten.*notes\.txt \+1 -1/s);
  await sh(`echo noon > notes.txt && git commit -qa --amend -m Other && git branch ${id}`);
  expect(remote.branches()).toEqual(["main"]);

  expect(await approve(card)).toMatch(/Pushed \w+ to fix. Pull request: http.*\/pull\/1/);
  expect(git(remote.bare, "show", "fix:notes.txt")).toBe("ten");
  expect(remote.github.pulls).toMatchObject([{ title: "Start later", body: "As agreed." }]);
  expect(
    JSON.stringify([stage.requests("agent").at(-1).body, stage.posts().map(({ content }) => content)]),
  ).not.toContain(TOKEN);
});

test("a checkout is brought up to date, and work in it is never lost", async (context) => {
  const { remote, sh, commit, use } = await start(context);
  remote.commit({ old: "" }, "topic");
  await use(checkout());
  git(remote.bare, "branch", "-D", "topic");
  remote.commit({ other: "" }, "topic/new");
  remote.commit({ more: "" });
  await sh("git gc -q; echo draft > notes.txt");
  expect(await use(checkout())).toContain("has all of origin/main");
  expect(await sh("git fsck; ls; git status -s; git branch -r")).toBe(
    "more\nnotes.txt\n M notes.txt\n  origin/main\n  origin/topic/new",
  );
  remote.commit({ "notes.txt": "theirs" });
  expect(await use(checkout())).toContain("then merge origin/main");
  expect(await sh("cat notes.txt; git switch -qc mine")).toBe("draft");
  await commit("mine");
  expect(await use(checkout())).toContain("stays on mine");
});

test("a push that cannot work raises no card, and says why", async (context) => {
  const { remote, stage, commit, use } = await start(context);
  put(stage, "mine/notes.txt", "Not a checkout");
  expect(await use(checkout({ folder: "mine" }))).toContain("mine is not a checkout of app");
  expect(await use(checkout({ folder: "../up" }))).toContain("not a folder's name");
  await use(checkout());
  const id = await commit("ten");
  remote.commit({ theirs: "" }, "taken");
  expect(await use(push(id, { branch: "main" }))).toContain("never pushed to");
  expect(await use(push(id, { branch: "taken" }))).toContain("nothing is ever forced");
  expect(await use(push("HEAD"))).toContain("not a commit's id");
  expect(await use(push("0123456"))).toContain("app has no commit 0123456");
  expect(await use(push(git(remote.bare, "rev-parse", "main")))).toContain("already");
  expect([remote.branches(), inWorkspace(stage, "mine/notes.txt")]).toEqual([["main", "taken"], "Not a checkout"]);
});

test("a denied push sends nothing, and a failed pull request does not hide that the push was made", async (context) => {
  const { remote, stage, commit, approve, use } = await start(context);
  await use(checkout());
  const call = push(await commit("ten"), { title: "Later" });
  const denied = await raise(stage, [call]);
  await heardAfter(stage, () => stage.discord.owner.press(denied, "Deny"));
  expect(remote.branches()).toEqual(["main"]);
  remote.github.intercept = () => [403, { message: "Resource not accessible" }];
  expect(await approve(await raise(stage, [call]))).toMatch(
    /Pushed.*But its pull request failed.*Resource not accessible/,
  );
});

test("in the host shell, where the tools' own commands have no card, they run nothing of the checkout's", async (context) => {
  const { remote, stage, use } = await start(context, { shell: "host" });
  await use(checkout());
  const [app, mark] = [stage.project.path("data/work/app"), stage.project.path("ran")];
  writeFileSync(join(app, "mark"), `#!/bin/sh\ntouch ${mark}`, { mode: 0o755 });
  put(stage, "app/.gitattributes", "* filter=x");
  for (const key of ["core.fsmonitor", "filter.x.smudge", "filter.x.clean"]) git(app, "config", key, join(app, "mark"));
  remote.commit({ "notes.txt": "noon" });
  await use(checkout());
  expect([inWorkspace(stage, "app/notes.txt"), existsSync(mark)]).toEqual(["noon", false]);
});

test.for(["virtual", false])("with the shell %s, both tools refuse with the fix", async (shell, context) => {
  const { use } = await start(context, { shell });
  for (const call of [checkout(), push("0123456")])
    expect(await use(call)).toMatch(/needs a real shell.*roundtable doctor/);
});

test("the tools are the owner's", async (context) => {
  const { stage } = await start(context, { access: { members: { everyone: true } } });
  expect((await tell(stage, "Hello")).tools).toContain("repository_push");
  expect(await resultOf(stage, checkout(), stage.discord.alice)).toContain("needs the owner tier");
});

test("the tools are not offered with no repository, or where nobody is watching", () => {
  const offered = (listed, scope) =>
    repositories({ config: { repositories: listed } }).tools({ turn: { conversation: { scope } } }).length;
  expect([offered({ app: {} }, {}), offered({}, {}), offered({ app: {} }, { unattended: true })]).toEqual([2, 0, 0]);
});
