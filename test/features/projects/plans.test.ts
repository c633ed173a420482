import { expect } from "vitest";
import { DAY } from "../../../src/lib/time.ts";
import { test } from "../../support/concurrent.ts";
import { startGitServer } from "../../support/git-server.ts";
import { privately } from "../../support/holds.ts";
import { call, finish, inOrder, run, startCrew, task } from "../../support/projects.ts";
import { everythingIn, offeredIn } from "../../support/tool-user.ts";
import { inWorkspace, put, withButton } from "../../support/workspace.ts";
import { hasBubblewrap, NO_BUBBLEWRAP } from "../workspace/project.ts";

test("one card shows the whole plan, and nothing runs before its go-ahead", async (context) => {
  const crew = await startCrew(context);
  const tasks = [task("a", { check: "touch checked", reviewer: "Ben" }), task("b", { agent: "cleo", after: ["a"] })];
  const card = await crew.propose(tasks, { budget_usd: 3, domains: ["pypi.org"] });
  await crew.stage.idle();
  for (const words of [
    "Hold the regatta.",
    "$3.00",
    "`pypi.org`",
    "by ada, reviewed by ben, checked by `touch checked`",
    "by cleo, after `a`",
    "Do part b.",
  ])
    expect(card.content).toContain(words);
  expect(card.buttons.flat().map(({ label }) => label)).toEqual(["Approve", "Deny"]);
  expect([crew.postOf("a"), crew.requests("a"), inWorkspace(crew.stage, "checked")]).toEqual([
    undefined,
    [],
    undefined,
  ]);

  await Promise.all([crew.owner.press(card, "Approve"), crew.owner.press(card, "Approve", { stale: true })]);
  await crew.reaches("b", "Done");
  await crew.stage.idle();
  expect(crew.discord.channels.filter(({ name }) => name === "Part a")).toHaveLength(1);
  expect(crew.requests()).toHaveLength(2);
  expect(everythingIn(crew.reports()[0])).toContain("The plan was approved");
});

test("a plan that is denied, replaced or left to expire never runs", async (context) => {
  const crew = await startCrew(context);
  await crew.owner.press(await crew.propose([task("a")]), "Deny");
  const replaced = await crew.propose([task("b")]);
  const expired = await crew.propose([task("c")]);
  crew.stage.time.advance(DAY);
  await crew.stage.idle();
  for (const card of [replaced, expired]) await crew.owner.press(card, "Approve", { stale: true });
  await crew.stage.idle();
  expect([replaced, expired].map(({ content }) => content.split("\n").at(-1))).toEqual([
    "A new plan takes its place.",
    "⌛ This card expired after 24 hours, and nothing was done.",
  ]);
  expect(["a", "b", "c"].flatMap((id) => crew.postOf(id) ?? [])).toEqual([]);
});

test("a typed yes starts the project, and the agent is told not to do its work", async (context) => {
  const crew = await startCrew(context);
  await crew.propose([task("a")]);
  await crew.stage.idle();
  await crew.stage.ask("yes", "Noted.");
  await crew.reaches("a", "Done");
  expect(crew.requests()[1].text).toContain("the project regatta is running");
});

test.for([
  [
    "a cycle",
    [task("a", { after: ["c"] }), task("b", { after: ["a"] }), task("c", { after: ["b"] })],
    "cycle: a → c → b → a",
  ],
  ["a task after itself", [task("a", { after: ["a"] })], "cycle: a → a"],
  ["an unknown agent", [task("a", { agent: "zulu" })], 'Nobody is named "zulu"'],
  ["an unknown dependency", [task("a", { after: ["z"] })], "comes after z"],
  ["a self-review, however it is spelled", [task("a", { reviewer: "@Ada" })], "ada cannot review its own task"],
  ["an id used twice", [task("a"), task("a")], "The id a is used twice"],
  ["an unknown model", [task("a", { model: "scripted/fourth" })], "is not a known model"],
  ["no tasks", [], "at least one task"],
  ["51 tasks", Array.from({ length: 51 }, (_, index) => task(`t${index}`)), "at most 50 tasks"],
])("a plan with %s goes back to its agent with no card", async ([, tasks, fault], context) => {
  const crew = await startCrew(context);
  expect((await crew.order("project_create", crew.planOf(tasks))).content).toContain(fault);
  expect(crew.stage.posts().filter(withButton("Approve"))).toEqual([]);
});

test("fifty tasks have one card with the whole plan attached, and one status message", async (context) => {
  const crew = await startCrew(context);
  const tasks = Array.from({ length: 50 }, (_, index) => task(`task-number-${index}`, { check: `echo ${index}` }));
  const card = await crew.propose(tasks);
  expect(card.content).toContain("50 tasks, with a budget of $5.00");
  expect(card.files[0].data.toString()).toMatch(/`echo 49`[\s\S]*Do part task-number-49/);
  await crew.owner.press(card, "Approve");
  await crew.stage.until("the report", () => crew.reports()[0], 100_000);
  await crew.stage.idle();
  const naming = crew.stage.posts().filter((post) => post !== card && post.content.includes("task-number-"));
  expect(naming.map(({ id }) => id)).toEqual([crew.status().id]);
  expect(crew.status().content).toContain("50 of 50 done");
});

test("a plan's words stay text on its card and on the board", async (context) => {
  const crew = await startCrew(context);
  const title = "@everyone **now** [x](https://example.com)";
  const card = await crew.propose([task("a", { title, instructions: "```\n<@1>", check: "true\u202e # `x`" })], {
    title,
  });
  expect(card.content).toContain("true\\u{202e} # `x`");
  await crew.owner.press(card, "Approve");
  await crew.stage.until("the report", () => crew.reports()[0]);
  await crew.stage.idle();
  for (const { content } of [card, crew.status()])
    expect(content).toContain("@\u200beveryone \\*\\*now\\*\\* [x]\\(https");
});

test("an admin's project runs at the admin's tier, so it can have no check and gets no shell", async (context) => {
  const crew = await startCrew(context);
  const as = crew.discord.alice;
  const refused = await crew.order("project_create", crew.planOf([task("a", { check: "true" })]), "It says", { as });
  expect(refused.content).toContain("needs the owner tier");

  crew.scripts.a = inOrder(run("touch ran"), finish());
  await crew.owner.press(await crew.propose([task("a")], {}, { as }), "Approve");
  await crew.reaches("a", "Done");
  expect(crew.requests("a")[1].toolResult).toContain("needs the owner tier");
  expect(inWorkspace(crew.stage, "ran")).toBeUndefined();
});

test("only the owner's go-ahead allows a plan's hosts", async (context) => {
  const crew = await startCrew(context);
  const { alice } = crew.discord;
  const card = await crew.propose([task("a")], { domains: ["pypi.org"] }, { as: alice });
  expect((await privately(crew.stage, alice.press(card, "Approve"))).content).toContain(
    "only the owner may allow a host",
  );
  await crew.owner.press(card, "Approve");
  await crew.reaches("a", "Done");
});

test("a task adds tasks up to the project's count, and they keep its reviewer", async (context) => {
  const crew = await startCrew(context);
  const add = (...tasks) => call("task_add", { tasks });
  const many = Array.from({ length: 49 }, (_, index) => task(`t${index}`));
  crew.scripts.a = inOrder(
    add(task("b", { reviewer: "cleo" })),
    add(task("b", { after: ["a"] })),
    add(...many),
    finish(),
  );
  await crew.begin([task("a", { reviewer: "ben" })]);
  await crew.reaches("b", "Done");
  expect(crew.requests("a").map(({ toolResult }) => toolResult)).toEqual([
    undefined,
    expect.stringContaining("b is reviewed by ben"),
    "Added 1 task to regatta.",
    expect.stringContaining("at most 50 tasks, and this would have 51"),
  ]);
  expect(crew.requests("b?")[0].system).toContain("You are ben");
});

test("an added task's check is held if the agent could not have run it unasked", async (context) => {
  const crew = await startCrew(context);
  put(crew.stage, "entries.txt", "Kittiwake");
  const add = (id, check) => call("task_add", { tasks: [task(id, { check })] });
  crew.scripts.a = inOrder(add("b", "test -f entries.txt"), add("c", "rm entries.txt"), finish());
  await crew.begin([task("a")]);
  await crew.reaches("b", "Done");
  expect((await crew.button("Approve", crew.postOf("a"))).content).toContain("rm deletes files");
  await crew.stage.idle();
  expect([crew.postOf("c"), inWorkspace(crew.stage, "entries.txt")]).toEqual([undefined, "Kittiwake"]);
});

test("a task has no tool that would start, stop or change work outside it, even the coordinator's", async (context) => {
  const crew = await startCrew(context);
  await crew.begin([task("a", { agent: "coordinator", reviewer: "ben" })]);
  await crew.reaches("a", "Done");
  const outside =
    /^(message_agent|agent_(stop|create|update)|(un)?archive|group_|schedule_|notify_|project_|task_update)/;
  expect(offeredIn(crew.requests(undefined)[0]).filter((name) => outside.test(name))).toHaveLength(14);
  for (const role of ["a", "a?"])
    expect(offeredIn(crew.requests(role)[0]).filter((name) => outside.test(name))).toEqual([]);
});

test("an agent has a task's own tools whatever its list says", async (context) => {
  const agents = ["ada", "ben"].map((name) => ({ name, displayName: name, prompt: "You work.", tools: [] }));
  const crew = await startCrew(context, { config: { agents } });
  await crew.begin([task("a", { reviewer: "ben" })]);
  await crew.reaches("a", "Done");
  expect([crew.requests("a")[0].tools, crew.requests("a?")[0].tools]).toEqual([
    ["task_finish", "task_block"],
    ["task_review"],
  ]);
});

test("the coordinator cannot get round a blocked task by adding another unasked", async (context) => {
  const crew = await startCrew(context);
  crew.scripts.coordinator = () => call("task_add", { project: "regatta", tasks: [task("again")] });
  await crew.begin([task("a", { check: "echo No entries; false" })]);
  await crew.stage.waitForPost("no person has asked");
  expect(crew.reports()[0].text).toMatch(/a "Part a" \(ada\): blocked[\s\S]*No entries/);
  expect(crew.postOf("again")).toBeUndefined();
});

test("the plan's hosts are reached by commands and checks with no card, after web text too, and no other host is", async (context) => {
  context.skip(!hasBubblewrap, NO_BUBBLEWRAP);
  // 127.0.0.1 is the sandbox's own loopback.
  const serve = (address: string) => startGitServer("/nowhere", "a:b", address, context.onTestFinished);
  const [listed, other] = [await serve("127.0.0.2"), await serve("127.0.0.3")];
  const crew = await startCrew(context, { config: { shell: "sandbox" } });
  crew.scripts.a = inOrder(
    call("delegate_task", { title: "Tides", task: "When?" }),
    "Asked.",
    run(`curl -s http://${listed.host}/command`),
    finish(),
  );
  crew.scripts.b = inOrder(run(`curl -s http://${other.host}/`), finish());
  const tasks = [task("a", { check: `curl -s http://${listed.host}/check` }), task("b", { after: ["a"] })];
  await crew.begin(tasks, { domains: [listed.host] });
  await crew.reaches("a", "Done");
  await crew.stage.until("a card", () => crew.postOf("b") && crew.textsIn("b").includes(`reach \`${other.host}\``));
  expect([listed.requests, other.requests]).toEqual([["/command", "/check"], []]);
  expect(crew.textsIn("a")).not.toContain("go-ahead");
});

test("a host that a typed yes has allowed for a task is open to its check", async (context) => {
  context.skip(!hasBubblewrap, NO_BUBBLEWRAP);
  const { host, requests } = await startGitServer("/nowhere", "a:b", "127.0.0.2", context.onTestFinished);
  const crew = await startCrew(context, { config: { shell: "sandbox" } });
  crew.scripts.a = inOrder(run(`curl -s http://${host}/command`), finish());
  await crew.begin([task("a", { check: `curl -s http://${host}/check` })]);
  await crew.stage.until("a card", () => crew.postOf("a") && crew.textsIn("a").includes("go-ahead"));
  await crew.stage.idle();
  crew.owner.say(crew.postOf("a"), "yes");
  await crew.reaches("a", "Done");
  expect(requests).toEqual(["/command", "/check"]);
});
