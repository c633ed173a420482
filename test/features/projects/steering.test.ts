import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { call, finish, gate, inOrder, run, startCrew, task, verdict } from "../../support/projects.ts";
import { everythingIn } from "../../support/tool-user.ts";

const blocks = call("task_block", { reason: "Which quay?" });

test("a message that comes during the review goes to the author, though the reviewer accepts", async (context) => {
  const crew = await startCrew(context);
  const looked = gate();
  crew.scripts["a?"] = inOrder(looked.before(run("ls")), verdict(true));
  await crew.begin([task("a", { reviewer: "ben" })]);
  await crew.stage.until("the review", () => crew.requests("a?")[0] && crew.postOf("a"));
  crew.owner.say(crew.postOf("a"), "Make it Sunday.");
  await crew.stage.heardAll(crew.postOf("a"));
  looked.open();
  await crew.reaches("a", "Done");
  expect(crew.requests("a").map(({ text }) => text.includes("Make it Sunday."))).toEqual([false, true]);
});

test("a bystander's remark does not throw an accepted review away", async (context) => {
  const crew = await startCrew(context);
  const accepted = gate();
  crew.scripts["a?"] = accepted.before(verdict(true));
  await crew.begin([task("a", { reviewer: "ben" })]);
  await crew.stage.until("the review", () => crew.requests("a?")[0] && crew.postOf("a"));
  crew.discord.bob.say(crew.postOf("a"), "Nice!");
  await crew.stage.heardAll(crew.postOf("a"));
  accepted.open();
  await crew.reaches("a", "Done");
  expect([crew.requests("a").length, crew.requests("a?").length]).toEqual([1, 1]);
});

test("what a person has written reaches the reviewer, and an agent that takes the task over", async (context) => {
  const crew = await startCrew(context);
  crew.scripts.a = ({ system }) =>
    system.startsWith("You are ada") ? blocks : call("task_finish", { result: "Voilà." });
  await crew.begin([task("a", { reviewer: "ben" })]);
  await crew.reaches("a", "Blocked");
  await crew.stage.ask("Write it in French.", "Blocked", { channel: crew.postOf("a") });
  await crew.order("task_update", { id: "a", agent: "cleo" });
  await crew.reaches("a", "Done");
  expect(crew.requests("a").at(-1)?.text).toMatch(/over from ada.*Which quay[\s\S]*in French/);
  expect(crew.requests("a?")[0].text).toMatch(/written to the task's agent[\s\S]*in French/);
});

test("the author reads the last review when a person sets the task going", async (context) => {
  const crew = await startCrew(context);
  crew.scripts["a?"] = inOrder(...["One.", "Two.", "Three."].map((words) => verdict(false, words)), verdict(true));
  await crew.begin([task("a", { reviewer: "ben" })]);
  await crew.reaches("a", "Blocked");
  crew.owner.say(crew.postOf("a"), "Do as ben says.");
  await crew.reaches("a", "Done");
  expect(crew.requests("a").at(-1)?.text).toMatch(/Three\.[\s\S]*Do as ben says/);
});

test("work that was blocked by a silent reviewer goes back to the reviewer", async (context) => {
  const crew = await startCrew(context);
  crew.scripts["a?"] = inOrder("Hm.", "Hm.", "Hm.", verdict(true));
  await crew.begin([task("a", { reviewer: "ben" })]);
  await crew.reaches("a", "Blocked");
  await crew.owner.press(await crew.button("Resume", crew.postOf("a")), "Resume");
  await crew.reaches("a", "Done");
  expect(crew.requests("a")).toHaveLength(1);
});

test("a message in a paused project is kept until that is resumed", async (context) => {
  const crew = await startCrew(context);
  crew.scripts.a = (request) => (everythingIn(request).includes("Use blue.") ? finish() : { hang: true });
  await crew.begin([task("a")]);
  await crew.stage.until("the work", () => crew.requests("a")[0] && crew.postOf("a"));
  await crew.owner.press(await crew.button("Pause"), "Pause");
  await crew.stage.ask("Use blue.", "The project is paused", { channel: crew.postOf("a") });
  await crew.stage.idle();
  expect(crew.requests("a")).toHaveLength(1);
  await crew.owner.press(await crew.button("Resume"), "Resume");
  await crew.reaches("a", "Done");
});

test("work is not submitted beside a call that failed, and the reviewer sees what was written", async (context) => {
  const crew = await startCrew(context);
  const write = call("write", { path: "a.txt", content: "A" });
  crew.scripts.a = inOrder({ toolCalls: [...run("false").toolCalls, ...finish().toolCalls] }, write, finish());
  await crew.begin([task("a", { reviewer: "ben" })]);
  await crew.reaches("a", "Done");
  expect(crew.requests("a")[1].toolResult).toContain("an earlier call of this answer failed");
  expect(crew.requests("a?")[0].text).toMatch(/calls that it made[\s\S]*Writing `a\.txt`: ran/);
});

test("a message that only the reviewer has read, while its card was open, still reaches the author", async (context) => {
  const crew = await startCrew(context, { config: { hold: ["bash"] } });
  crew.scripts["a?"] = inOrder(run("ls"), "Understood.", verdict(true));
  await crew.begin([task("a", { reviewer: "ben" })]);
  await crew.stage.until("the card", () => crew.postOf("a") && crew.textsIn("a").includes("go-ahead"));
  await crew.stage.ask("Has the date been changed to Sunday?", "Understood.", { channel: crew.postOf("a") });
  await crew.owner.press(await crew.button("Deny", crew.postOf("a")), "Deny");
  await crew.reaches("a", "Done");
  expect(crew.requests("a").map(({ text }) => text.includes("Sunday"))).toEqual([false, true]);
});
