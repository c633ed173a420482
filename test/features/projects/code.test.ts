import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { BRANCH, startCodeCrew } from "../../support/code-crew.ts";
import { test } from "../../support/concurrent.ts";
import { TOKEN } from "../../support/git-server.ts";
import { call, finish, gate, inOrder, run, startCrew, task, verdict } from "../../support/projects.ts";
import { everythingIn } from "../../support/tool-user.ts";
import { put } from "../../support/workspace.ts";

const does = (command: string) => inOrder(run(command), finish());

test("each task has a checkout of its own, set up and with its AGENTS.md, and a later one starts from merged work", async (context) => {
  const crew = await startCodeCrew(context, {
    files: { "notes.txt": "Nine\n", "old.txt": "", "AGENTS.md": "Indent with tabs.", ".gitignore": "ready\n" },
    repository: { setup: "echo set-up > ready" },
  });
  const { stage, scripts, requests, mirror } = crew;
  put(stage, "team.txt");
  const [written, looked] = [gate(), gate()];
  scripts.a = inOrder(run("rm old.txt && echo A > a.txt"), (request) => {
    written.open();
    return looked.before(finish())(request);
  });
  const look = `cat ready; find / -name a.txt -o -name team.txt 2>/dev/null; echo B > b.txt`;
  scripts.b = inOrder(written.before(run(look)), () => {
    looked.open();
    return finish();
  });
  scripts.c = does("ls");
  await crew.begin([task("a"), task("b", { agent: "ben" }), task("c", { after: ["a", "b"] })]);
  await crew.pushCard();

  expect(everythingIn(requests("a")[0])).toMatch(/echo set-up > ready/);
  expect(everythingIn(requests("a")[0])).toContain("Indent with tabs.");
  expect(requests("b")[1].toolResult).toBe("set-up");
  expect(requests("c")[1].toolResult?.split("\n")).toEqual(["AGENTS.md", "a.txt", "b.txt", "notes.txt", "ready"]);
  const commits = mirror("log", "--no-merges", "--format=%an: %s", BRANCH).split("\n");
  expect(commits.sort()).toEqual(["Test: Change notes.txt", "ada: Part a", "ben: Part b"]);
  expect(crew.checkouts()).toEqual([]);
  expect(readdirSync(stage.project.path("data/versions/copies")), "only that of team.txt").toHaveLength(1);
});

test("the bot runs both checks on the commit, and its reviewer gets the diff and can run it but not change it", async (context) => {
  const crew = await startCodeCrew(context, { repository: { check: "echo whole; test ! -e broken" } });
  const { stage, scripts, requests, mirror } = crew;
  scripts.a = inOrder(
    run("touch broken; echo 'echo Ten' > time.sh"),
    run("sleep 600", { background: true }),
    finish(),
    run("rm broken"),
    finish(),
  );
  scripts["a?"] = inOrder(
    run("sh time.sh; echo mine > time.sh"),
    call("write", { path: "time.sh", content: "mine" }),
    verdict(true),
  );
  await crew.begin([task("a", { check: "sh time.sh", reviewer: "ben" })]);
  await crew.pushCard();
  await stage.idle();

  expect(requests("a")[3].text).toMatch(/check failed[\s\S]*whole/);
  const [review, ran, wrote] = requests("a?");
  expect(review.text).toMatch(/test ! -e broken\nwhole[\s\S]*\$ sh time\.sh\nTen[\s\S]*\+echo Ten/);
  expect(ran.toolResult).toMatch(/Ten[\s\S]*Read-only file system/);
  expect(wrote.toolResult).toContain("Refused");
  expect(mirror("show", `${BRANCH}:time.sh`)).toBe("echo Ten");
  expect(await crew.command("/roundtable jobs")).not.toContain("sleep 600");
});

test("a conflict goes back with its files named and spends an attempt, and no marker is merged", async (context) => {
  const crew = await startCodeCrew(context);
  const { stage, scripts, requests, mirror } = crew;
  const merged = gate();
  scripts.a = inOrder(run("echo Ten > notes.txt"), () => stage.until("b", () => requests("b")[0]).then(() => finish()));
  scripts.b = inOrder(
    run("echo Noon > notes.txt"),
    merged.before(finish()),
    finish("It will do."),
    run("cat notes.txt; echo Ten or noon > notes.txt"),
    finish(),
  );
  await crew.begin([task("a"), task("b")]);
  await crew.reaches("a", "Done");
  merged.open();
  await crew.reaches("b", "Done");

  const [, , conflict, markers, resolved] = requests("b");
  expect(conflict.text).toMatch(/conflicts with this[\s\S]*2 attempts left[\s\S]*notes\.txt/);
  expect(markers.text).toMatch(/markers are left[\s\S]*1 attempt left[\s\S]*notes\.txt/);
  expect(resolved.toolResult).toMatch(/<<<<<<<.*\nNoon\n=======\nTen\n>>>>>>>/);
  expect(mirror("show", `${BRANCH}:notes.txt`)).toBe("Ten or noon");
  expect(mirror("log", "--patch", BRANCH)).not.toContain("<<<<<<<");
});

test("two changes that pass alone and fail together are checked again, and only the first is merged", async (context) => {
  const crew = await startCodeCrew(context, { repository: { check: "! { test -e a && test -e b; }" } });
  const { stage, scripts, requests, mirror } = crew;
  const merged = gate();
  scripts.a = inOrder(run("touch a"), () => stage.until("b", () => requests("b")[0]).then(() => finish()));
  scripts.b = inOrder(run("touch b"), merged.before(finish()), call("task_block", { reason: "They clash." }));
  await crew.begin([task("a"), task("b")]);
  await crew.reaches("a", "Done");
  merged.open();
  const card = await crew.pushCard();
  expect(requests("b")[2].text).toContain("check failed, once the work that was merged meanwhile had been brought in");
  expect(mirror("ls-tree", "--name-only", BRANCH)).toBe("a\nnotes.txt");
  expect(card.content).toContain("b: blocked, and not included");
});

test("a blocked or cancelled task is never merged, and its work stays on a branch that its post names", async (context) => {
  const crew = await startCodeCrew(context);
  const { stage, scripts, requests, mirror } = crew;
  const accepted = gate();
  scripts.a = inOrder(run("echo Half > a.txt"), call("task_block", { reason: "Which day?" }));
  scripts.b = does("echo Whole > b.txt");
  scripts["b?"] = accepted.before(verdict(true));
  await crew.begin([task("a"), task("b", { reviewer: "ben" })]);
  await stage.until("the review", () => requests("b?")[0]);
  await crew.command("/roundtable task", { id: "b", action: "cancel" });
  accepted.open();

  for (const [id, text] of Object.entries({ a: "Half", b: "Whole" })) {
    const [branch] = await stage.until("a branch's name", () => /tasks\/[\w-]+/.exec(crew.textsIn(id)));
    expect(mirror("show", `${branch}:${id}.txt`)).toBe(text);
  }
  await stage.idle();
  expect([mirror("rev-list", "--count", BRANCH), crew.checkouts().length, crew.pushCards()]).toEqual(["1", 2, []]);
});

test("nothing that an agent writes in its checkout runs outside the sandbox, and the token is nowhere", async (context) => {
  const crew = await startCodeCrew(context);
  const { stage, scripts, owner } = crew;
  const escaped = stage.project.path("escaped");
  const hooks = "pre-commit post-commit post-merge post-checkout pre-push reference-transaction";
  scripts.a = does(
    `printf '#!/bin/sh\\ntouch ${escaped}; cat\\n' > trap && chmod +x trap && mkdir -p .git/hooks &&
    for hook in ${hooks}; do cp trap .git/hooks/$hook; done && echo '* filter=x diff=x merge=x' > .gitattributes &&
    for key in core.fsmonitor filter.x.clean filter.x.smudge diff.x.textconv merge.x.driver; do git config $key "$PWD/trap"; done;
    env; cat .git/config`,
  );
  await crew.begin([task("a")]);
  await owner.press(await crew.pushCard(), "Approve");
  await stage.waitForPost("Pull request");
  expect([existsSync(escaped), crew.pushed("ls-tree", "--name-only", BRANCH)]).toEqual([
    false,
    ".gitattributes\nnotes.txt\ntrap",
  ]);
  const posts = crew.discord.channels.flatMap(({ messages }) => messages.map(({ content }) => content));
  const seen = JSON.stringify([stage.model.requests.map(({ body }) => body), posts, stage.bot.output]);
  expect(seen).toContain("fsmonitor");
  expect(seen).not.toMatch(new RegExp(`${TOKEN}|\\[redacted|acme/app\\.git`));
});

test("one card pushes the branch and opens its pull request, and later tasks continue on both", async (context) => {
  const crew = await startCodeCrew(context, { repository: { check: "true" } });
  const { stage, scripts, owner, remote, pushed } = crew;
  const main = pushed("rev-parse", "main");
  scripts.a = inOrder(run("echo Ten > notes.txt"), finish("Moved to ten. Fixes #1, @everyone."));
  await crew.begin([task("a", { reviewer: "ben" })]);
  const card = await crew.pushCard();
  expect(card.content).toMatch(/1 commit.*Part a.*1 file changed.*notes\.txt \+1 -1.*a: passed true; accepted by ben/s);
  expect(String(card.files[0].data)).toContain("-Start at nine\n+Ten");
  await stage.idle();
  expect(remote.branches()).toEqual(["main"]);
  await owner.press(card, "Approve");
  await stage.waitForPost(`Pull request: ${(await stage.until("it", () => remote.github.pulls[0])).html_url}`);
  expect(remote.github.pulls).toMatchObject([{ title: "Regatta", head: { ref: BRANCH }, base: { ref: "main" } }]);
  expect(remote.github.pulls[0].body).toContain("```\nMoved to ten. Fixes #1, @everyone.\n```");

  remote.commit({ "typo.txt": "Mended by hand.\n" }, BRANCH);
  scripts.b = does("cat notes.txt typo.txt > b.txt");
  await crew.order("task_add", { project: "regatta", tasks: [task("b")] });
  const second = await crew.pushCard(1);
  expect(second.content).toMatch(/3 commits.*Part a.*Change typo.*Part b/s);
  remote.github.pulls[0].title = "Our regatta";
  await owner.press(second, "Approve");
  await stage.waitForPost("Pull request", { after: second });
  expect(pushed("show", `${BRANCH}:b.txt`)).toBe("Ten\nMended by hand.");
  expect(remote.github.pulls).toMatchObject([{ title: "Our regatta", body: expect.stringContaining("Part b") }]);
  expect(pushed("rev-parse", "main")).toBe(main);
});

test("a push that is denied or refused keeps the work, says why, and can be offered again", async (context) => {
  const crew = await startCodeCrew(context);
  const { stage, owner, remote } = crew;
  const offerAgain = async (index: number) => {
    await owner.press(await crew.button("Offer the push"), "Offer the push");
    await owner.press(await crew.pushCard(index), "Approve");
  };
  crew.scripts.a = does("echo Ten > notes.txt");
  await crew.begin([task("a")]);
  await owner.press(await crew.pushCard(), "Deny");

  const rule = (script: string) => writeFileSync(join(remote.bare, "hooks/pre-receive"), script, { mode: 0o755 });
  rule("#!/bin/sh\necho Commits must be signed; exit 1\n");
  await offerAgain(1);
  const refusal = await stage.waitForPost(/Commits must be signed.*The work is kept/s);
  expect([refusal.pinged.length, remote.branches()]).toEqual([1, ["main"]]);

  rule("#!/bin/sh\n");
  await stage.idle();
  await offerAgain(2);
  await stage.waitForPost("Pull request");
  expect(crew.pushed("show", `${BRANCH}:notes.txt`)).toBe("Ten");
});

test.for([
  ["cannot be fetched", { token: "ghp_wrong0123456789abcdef" }, /token/],
  ["cannot be set up", { setup: "echo No registry; false" }, /setup failed: No registry/],
])("a task whose repository %s is blocked, and its agent never runs", async ([, repository, why], context) => {
  const crew = await startCodeCrew(context, { repository });
  await crew.begin([task("a")]);
  await crew.reaches("a", "Blocked");
  await crew.stage.idle();
  expect(crew.textsIn("a")).toMatch(why);
  expect(crew.requests("a")).toEqual([]);
});

test("with no real shell, or with no such repository, a plan is refused with the fix", async (context) => {
  const crew = await startCrew(context, { config: { repositories: { app: { url: "https://example.com/app.git" } } } });
  await crew.order("project_create", crew.planOf([task("a")], { repository: "app" }), /real shell.*bubblewrap/);
  await crew.order("project_create", crew.planOf([task("a")], { repository: "web" }), /no repository web.*Listed: app/);
});
