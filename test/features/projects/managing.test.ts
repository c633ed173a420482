import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { openConsole } from "../../support/console.ts";
import { privately } from "../../support/holds.ts";
import { call, createCrew, finish, gate, inOrder, run, startCrew, task } from "../../support/projects.ts";
import { everythingIn } from "../../support/tool-user.ts";
import { put, withButton } from "../../support/workspace.ts";

/** The first request never ends, and any later one submits. */
function hangsOnce(crew, id: string) {
  crew.scripts[id] = () => (crew.requests(id).length === 1 ? { hang: true } : finish());
  return () => crew.stage.until(`${id} to be at work`, () => crew.tagOf(id) === "Working" && crew.requests(id)[0]);
}

test("the status message shows each task and the cost, and Pause stops all work until Resume", async (context) => {
  const crew = await startCrew(context);
  const atWork = hangsOnce(crew, "a");
  await crew.begin([task("a"), task("b", { after: ["a"] })]);
  const request = await atWork();
  const status = await crew.stage.waitForPost(
    /Part a · ada is working\n.* Part b · waits for a\n-# 0 of 2 done · \$0\.\d+ of \$5\.00/,
  );
  expect((await privately(crew.stage, crew.discord.bob.press(status, "Pause"))).content).toContain("you may not");
  await crew.discord.alice.press(status, "Pause");
  await crew.stage.restart();
  await crew.stage.idle();
  expect([request.state, crew.requests("a").length, crew.tagOf("a"), crew.reports()]).toEqual([
    "aborted",
    1,
    "Waiting",
    [],
  ]);
  await crew.owner.press(status, "Resume");
  await crew.reaches("b", "Done");
  await crew.stage.idle();
  expect([status.content.includes("2 of 2 done"), status.buttons]).toEqual([true, []]);
});

test("Cancel ends turns, jobs and cards, and wakes nobody", async (context) => {
  const crew = await startCrew(context);
  const atWork = hangsOnce(crew, "a");
  put(crew.stage, "old");
  crew.scripts.b = inOrder(run("sleep 600", { background: true }), run("rm old"));
  await crew.begin([task("a"), task("b"), task("c", { after: ["a"] })]);
  await atWork();
  await crew.reaches("b", "Working");
  const card = await crew.button("Approve", crew.postOf("b"));
  await crew.owner.press(crew.status(), "Cancel");
  await crew.stage.idle();
  expect(["a", "b", "c"].map(crew.tagOf)).toEqual(["Cancelled", "Cancelled", "Cancelled"]);
  expect([card.buttons, crew.requests("b").length, crew.reports()]).toEqual([[], 2, []]);
  await crew.stage.ask("How is it going?", "Noted.");
  expect(everythingIn(crew.requests().at(-1))).toContain("has cancelled the project regatta");
});

test("a retag may pause or cancel, and never approves", async (context) => {
  const crew = await startCrew(context);
  const { owner, stage } = crew;
  const atWork = hangsOnce(crew, "a");
  await crew.begin([task("a"), task("b", { after: ["a"] }), task("c", { after: ["b"] })]);
  await atWork();
  owner.retag(crew.postOf("a"), "Done");
  await crew.reaches("a", "Working");
  owner.retag(crew.postOf("a"), "Blocked");
  await stage.idle();
  owner.retag(crew.postOf("a"), "Working");
  owner.retag(crew.postOf("b"), "Cancelled");
  await stage.idle();
  expect(["a", "b", "c"].map(crew.tagOf)).toEqual(["Blocked", "Cancelled", "Blocked"]);
  expect(crew.textsIn("c")).toContain("It comes after b, which was cancelled");
  expect(["a", "b", "c"].map((id) => crew.requests(id).length)).toEqual([1, 0, 0]);
  await owner.press(await crew.button("Resume", crew.postOf("c")), "Resume");
  await crew.reaches("c", "Done");
});

test("Stop pauses a task in its post, and the projects of the channel where they began", async (context) => {
  const crew = await startCrew(context);
  const atWork = ["a", "b"].map((id) => hangsOnce(crew, id));
  await crew.begin([task("a"), task("b")]);
  for (const each of atWork) await each();
  expect(await crew.command("/roundtable stop", {}, crew.discord.bob)).toContain("Nothing of yours");
  expect(await crew.command("/roundtable stop", {}, crew.owner, crew.postOf("a"))).toContain("Paused the task Part a");
  expect(await crew.command("/roundtable stop")).toContain("Paused the project Regatta");
  await crew.stage.idle();
  await crew.order("task_update", { id: "Regatta", action: "resume" }, "Resumed regatta");
  await crew.reaches("b", "Done");
  await crew.stage.idle();
  expect([crew.tagOf("a"), crew.requests("a").length]).toEqual(["Blocked", 1]);
});

test("task_update gives a task to another agent, but never to its reviewer, and passes a note on", async (context) => {
  const crew = await startCrew(context);
  crew.scripts.a = ({ system, text }) =>
    system.includes("You are cleo") && text.includes("north quay")
      ? finish()
      : call("task_block", { reason: "Where?" });
  await crew.begin([task("a", { reviewer: "ben" })]);
  await crew.reaches("a", "Blocked");
  await crew.stage.idle();
  await crew.order("task_update", { id: "a", agent: "ben" }, "cannot also do it");
  await crew.order("task_update", { id: "regatta/a", agent: "cleo", note: "The north quay." }, "cleo now has a");
  await crew.reaches("a", "Done");
  expect(crew.requests("a")[1].text).toMatch(/a note that coordinator wrote[\s\S]*Do part a\./);
});

test("the list puts what waits for the asker first, and shows nobody another's private project", async (context) => {
  const crew = await startCrew(context);
  const { alice, bob } = crew.discord;
  put(crew.stage, "old");
  crew.scripts.a = inOrder(run("rm old"));
  crew.scripts.b = inOrder(call("task_block", { reason: "Which quay?" }));
  await crew.begin([task("a"), task("b"), task("c")]);
  await crew.begin([task("d")], { title: "Surprise party" }, { as: alice, channel: alice.dm });
  await crew.stage.until("the private report", () => crew.reports()[0]);
  await crew.stage.idle();

  const own = await crew.command("/roundtable tasks");
  expect(own).toMatch(
    /^\*\*Waiting for you\*\*\n- A card in https.*rm deletes files.*\n- `regatta\/b` Part b in https.* is blocked: ada says: Which quay\?\n\*\*Regatta/,
  );
  expect(await crew.command("/roundtable tasks", {}, bob)).toMatch(
    /^\*\*Regatta\*\*[\s\S]*Part a · waits for an answer/,
  );
  expect(await crew.command("/roundtable tasks", {}, alice)).toContain("Surprise party");
  for (const text of [own, await crew.command("/roundtable usage")])
    expect(text.toLowerCase()).not.toContain("surprise");
  expect((await crew.order("task_list", { project: "surprise-party" })).content).toContain(
    "There is no task or project",
  );
  expect((await crew.order("task_list", {})).content).toMatch(/Waiting for you[\s\S]*A card[\s\S]*Part c · done/);
  expect((await crew.order("task_list", { project: "regatta/c" })).content).toContain("Result of c.");
  expect(crew.postOf("d")).toBeUndefined();
});

test("an archived agent's task is blocked, and does not hold the others up", async (context) => {
  const crew = await startCrew(context);
  const card = await crew.propose([task("a", { agent: "ben" }), task("b")]);
  await crew.order("archive", { name: "ben" });
  await crew.owner.press(card, "Approve");
  await crew.reaches("a", "Blocked");
  await crew.reaches("b", "Done");
  expect(crew.textsIn("a")).toContain("ben is archived");
});

test("a project runs in the terminal, where a command answers a blocked task", async (context) => {
  const crew = await createCrew(context);
  crew.scripts.a = inOrder(call("task_block", { reason: "Which quay?" }), finish("North it is."));
  crew.scripts.coordinator = ({ text }) =>
    text.includes("Plan it") ? call("project_create", crew.planOf([task("a"), task("b", { after: ["a"] })])) : "Noted.";
  const lines = ["Plan it", "/1", "/roundtable tasks", "/roundtable task a say The north quay.", "/roundtable tasks"];
  const { stdout } = await crew.stage.run(["chat"], { stdin: `${lines.join("\n")}\n` });
  expect(stdout).toMatch(/Waiting for you[\s\S]*Which quay[\s\S]*\[Part a\] ada: North it is[\s\S]*2 of 2 done/);
});

test("a project runs in the console, which can also approve and pause one from Discord", async (context) => {
  const crew = await startCrew(context);
  const held = gate();
  crew.scripts.a = held.before(finish());
  const card = await crew.propose([task("a")]);
  const client = await openConsole(crew.stage);
  const press = (post, label) =>
    client.post("press", { button: post.buttons.flat().find((each) => each.label === label).custom_id });
  await press(card, "Approve");
  await crew.reaches("a", "Working");
  await press(await crew.stage.waitForPost(withButton("Pause")), "Pause");
  await crew.stage.waitForPost("paused by");

  crew.scripts.coordinator = ({ text }) =>
    text.includes("Plan it") ? call("project_create", crew.planOf([task("b")])) : "All done.";
  await client.say("coordinator", "Plan it");
  await crew.stage.until("the card", async () => (await client.lines("coordinator")).join().includes("go-ahead"));
  await client.say("coordinator", "yes");
  await crew.stage.until("the report", () => crew.reports()[0]);
  expect((await client.get("usage", { days: "7" })).project.map(({ name }) => name)).toContain("regatta-2");
});

test("agent_stop pauses the task that a teammate is working on, and its person is pinged", async (context) => {
  const crew = await startCrew(context);
  crew.scripts.a = () => ({ hang: true });
  await crew.begin([task("a")]);
  await crew.stage.until("the work", () => crew.requests("a")[0]);
  await crew.order("agent_stop", { name: "ada" }, "Paused 1 task");
  await crew.reaches("a", "Blocked");
  expect((await crew.button("Resume", crew.postOf("a"))).pinged).toEqual([crew.owner.id]);
});

test("Stop pauses a project that began through a hand-off, and archiving its planner says that it does", async (context) => {
  const crew = await startCrew(context);
  const { stage, owner } = crew;
  const desk = crew.discord.channel("ben");
  const script = stage.agent;
  stage.agent = (request) =>
    /Plan it\.\n<\/rt:request>$/.test(request.text)
      ? call("project_create", crew.planOf([task("a")]))
      : script(request);
  crew.scripts.a = () => ({ hang: true });
  await crew.order("message_agent", { to: "ben", text: "Plan it." });
  await owner.press(await crew.button("Approve", desk), "Approve");
  await crew.reaches("a", "Working");
  expect(await crew.command("/roundtable stop")).toContain("Paused the project Regatta");
  await owner.press(await crew.button("Resume", desk), "Resume");
  await crew.order("archive", { name: "ben" }, /It says.*Paused the project Regatta/);
});

test("the bot reports by itself, with one ping, when the coordinator's provider is out", async (context) => {
  const crew = await startCrew(context);
  crew.scripts.coordinator = () => ({ error: { status: 503, message: "Overloaded" } });
  await crew.begin([task("a")]);
  await crew.stage.waitForPost(/Nothing more can run.*Regatta.*1 of 1 done/s);
  await crew.stage.idle();
  expect(crew.pings()).toHaveLength(1);
});

test("a project's name comes before a task's id", async (context) => {
  const crew = await startCrew(context);
  crew.scripts.b = () => ({ hang: true });
  await crew.begin([task("regatta"), task("b")]);
  await crew.reaches("regatta", "Done");
  expect(await crew.command("/roundtable task", { id: "regatta", action: "cancel" })).toBe("Cancelled regatta.");
});
